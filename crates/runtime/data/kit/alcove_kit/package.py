"""An Office file as its parts. Those that are never parsed are written back byte for byte."""

import io
import posixpath
import zipfile
from typing import Any

from lxml import etree

from .command import Mistake

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CONTENT_TYPES = "[Content_Types].xml"


def local_name(tag: Any) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def namespace(element: Any) -> str:
    return str(element.tag).partition("}")[0] + "}"


def remove(element: Any) -> None:
    element.getparent().remove(element)


class Package:
    def __init__(self, content: bytes, name: str) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                self.parts = {part: archive.read(part) for part in archive.namelist() if not part.endswith("/")}
        except zipfile.BadZipFile:
            self.parts = {}
        if CONTENT_TYPES not in self.parts:
            raise Mistake(f"{name} is damaged, has a password, or is not an Office file. Ask for another copy.")
        self.trees: dict[str, Any] = {}

    def tree(self, part: str) -> Any:
        if part not in self.trees:
            self.trees[part] = etree.fromstring(self.parts[part], etree.XMLParser(resolve_entities=False))
        return self.trees[part]

    @property
    def main(self) -> str:
        return self.related("", "officeDocument")[0]

    def related(self, part: str, *kinds: str) -> list[str]:
        """The parts that `part` refers to, by the last word of the relation's type."""
        if relations_of(part) not in self.parts:
            return []
        relations = [r for r in self.tree(relations_of(part)) if r.get("Type", "").rpartition("/")[2] in kinds]
        return sorted({target_of(relations_of(part), relation) for relation in relations} & set(self.parts))

    def add_word_part(self, kind: str) -> str:
        part = posixpath.join(posixpath.dirname(self.main), f"{kind}.xml")
        self.parts[part] = f'<w:{kind} xmlns:w="{W[1:-1]}"/>'.encode()
        empty = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
        self.parts.setdefault(relations_of(self.main), empty)
        types, relations = self.tree(CONTENT_TYPES), self.tree(relations_of(self.main))
        content_type = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
        etree.SubElement(types, namespace(types) + "Override", PartName=f"/{part}", ContentType=content_type)
        relation = {"Id": f"rId{kind}", "Type": f"{RELATIONS}/{kind}", "Target": f"{kind}.xml"}
        etree.SubElement(relations, namespace(relations) + "Relationship", relation)
        return part

    def drop(self, part: str) -> None:
        del self.parts[part]
        for override in self.tree(CONTENT_TYPES).xpath("*[@PartName=$name]", name=f"/{part}"):
            remove(override)
        for name in (name for name in self.parts if name.endswith(".rels")):
            for relation in [relation for relation in self.tree(name) if target_of(name, relation) == part]:
                remove(relation)

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for part, data in self.parts.items():
                if part in self.trees:
                    data = etree.tostring(self.trees[part], encoding="UTF-8", xml_declaration=True, standalone=True)
                archive.writestr(part, data)
        return content.getvalue()


def relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def target_of(relations: str, relation: Any) -> str:
    folder = posixpath.dirname(posixpath.dirname(relations))
    return posixpath.normpath(posixpath.join(folder, str(relation.get("Target", "")))).lstrip("/")
