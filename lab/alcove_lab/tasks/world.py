"""The invented companies, people and records that a seed's tasks share."""

import datetime
import functools
from dataclasses import dataclass
from random import Random
from typing import Literal

type Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

# Every task is set on this day.
TODAY = datetime.date(2026, 11, 16)

# A name's first syllable belongs to one split, so no name occurs in two.
_STARTS: dict[Split, str] = {
    "train": "bal bre cor dav del fen gar hal jor kel lan mer nor pel ril sar tol vel wen zar bor cam dor fal "
    "gil hes kir lom mav nim pra ros sul tam vor yel",
    "validation": "bix cul dru fro gam hol jes kam lur mok nev pim rud sko tev vim",
    "test": "bev cas dun fir gol hav jul kor lis mun nal pon rav sel tur vas wil zen",
}
_MIDDLES = "a e i o u ar en il or am et ov".split()
_ENDS = "na ro th la mi dan ric vik sa lo den ton ra ssi nd wick ley mar ko ne".split()
_SECTORS = {
    "Logistics": "freight and warehousing",
    "Instruments": "laboratory instruments",
    "Packaging": "industrial packaging",
    "Systems": "business software",
    "Energy": "solar and battery storage",
    "Foods": "chilled foods",
    "Textiles": "technical fabrics",
    "Robotics": "warehouse robots",
    "Medical": "medical devices",
    "Metals": "precision metal parts",
}
_ROLES = {
    "Finance": ("Controller", "Accountant", "Financial Analyst"),
    "Operations": ("Operations Manager", "Buyer", "Planner"),
    "Engineering": ("Engineering Lead", "Software Engineer", "Site Reliability Engineer"),
    "Sales": ("Sales Director", "Account Manager", "Sales Analyst"),
    "Legal": ("General Counsel", "Contracts Manager", "Compliance Officer"),
    "People": ("Head of People", "Recruiter", "Office Manager"),
}
_GOODS = "valve sensor bracket filter pump cable gasket relay bearing panel crate scanner".split()


@dataclass(frozen=True)
class Company:
    name: str
    business: str
    city: str
    founded: int

    @property
    def short(self) -> str:
        """Its first word, which no other company has."""
        return self.name.split()[0]

    @property
    def domain(self) -> str:
        return f"{self.short.lower()}.example"


@dataclass(frozen=True)
class Person:
    first: str
    last: str
    role: str
    department: str
    company: Company

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def email(self) -> str:
        return f"{self.first}.{self.last}@{self.company.domain}".lower()


@dataclass(frozen=True)
class Product:
    code: str
    name: str
    price: float
    supplier: Company


@dataclass(frozen=True)
class Order:
    """One of the home company's purchases."""

    number: str
    day: datetime.date
    product: Product
    quantity: int
    buyer: Person

    @property
    def amount(self) -> float:
        return round(self.quantity * self.product.price, 2)


@dataclass(frozen=True)
class World:
    # Where the person who asks works.
    home: Company
    suppliers: list[Company]
    customers: list[Company]
    staff: list[Person]
    # Three people at each supplier and customer.
    contacts: dict[Company, list[Person]]
    cities: list[str]
    products: list[Product]
    # Over the year before today, oldest first.
    orders: list[Order]
    # Capitalised names that nothing above has, for projects, sites and the like.
    spare_names: list[str]


@functools.lru_cache(maxsize=8)
def invent(split: Split, seed: int) -> World:
    random = Random(f"world {split} {seed}")
    every = sorted({f"{a}{b}{c}".capitalize() for a in _STARTS[split].split() for b in _MIDDLES for c in _ENDS})
    names = random.sample(every, 1200)
    cities = [names.pop() for _ in range(20)]

    def company() -> Company:
        sector = random.choice(list(_SECTORS))
        return Company(f"{names.pop()} {sector}", _SECTORS[sector], random.choice(cities), random.randint(1962, 2018))

    def person(employer: Company, department: str, rank: int) -> Person:
        return Person(names.pop(), names.pop(), _ROLES[department][rank], department, employer)

    home, suppliers, customers = company(), [company() for _ in range(40)], [company() for _ in range(40)]
    staff = [person(home, department, min(n, 1 + n % 2)) for department in _ROLES for n in range(12)]
    contacts = {c: [person(c, d, 1) for d in ("Sales", "Finance", "Legal")] for c in suppliers + customers}
    products = [
        Product(f"P-{code}", f"{names.pop()} {random.choice(_GOODS)}", random.randint(300, 48000) / 100, supplier)
        for code, supplier in zip(random.sample(range(1000, 9999), 120), suppliers * 3, strict=True)
    ]
    buyers = [member for member in staff if member.role == "Buyer"]
    days = sorted(TODAY - datetime.timedelta(random.randint(20, 380)) for _ in range(3000))
    first = random.randint(10_000, 80_000)
    orders = [
        Order(f"PO-{first + n}", day, random.choice(products), random.randint(2, 160), random.choice(buyers))
        for n, day in enumerate(days)
    ]
    return World(home, suppliers, customers, staff, contacts, cities, products, orders, names)
