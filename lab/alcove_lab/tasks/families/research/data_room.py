"""A buyer's questionnaire, answered from a data room in which later papers change earlier ones."""

from ...making.office import workbook
from ...task import Draw, Family, Task
from . import answers
from .data_room_papers import stock
from .deliverables import Sheet, deliver
from .sources import Folder


def _make(draw: Draw) -> Task:
    room = Folder(draw)
    questions = stock(room)
    asked = {f"D{n}": question for n, question in enumerate(draw.random.sample(questions, len(questions)), 1)}
    rows = {
        ref: {"Answer": q.answer} | ({"Source": answers.source(q.sources)} if q.sources else {})
        for ref, q in asked.items()
    }
    form = workbook(
        {"Questions": [["Ref", "Question", "Answer", "Source"], *([ref, q.text] for ref, q in asked.items())]}
    )
    instruction = (
        f"A buyer is looking at {draw.world.home.name}, and its advisers have sent questionnaire.xlsx. Everything "
        "that we can disclose is under room/, uploaded in a hurry. Answer for the position today; a paper that was "
        "never signed changes nothing.\n\nSave the completed form as responses.xlsx, keeping its columns. `Answer` "
        "takes just the name, names, number or date, or `not found` where the room doesn't say, since we will be "
        "warranting these. `Source` takes the file name of the main document behind it. Their lawyers will compare "
        "both with the papers."
    )
    return deliver(instruction, "responses.xlsx", room.files | {"questionnaire.xlsx": form}, sheet=Sheet("Ref", rows))


FAMILY = Family("data-room", "research", _make, in_test=2, test_only=True, grades=(4,))
