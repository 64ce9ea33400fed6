"""Makes files with known faults, as a model's script would, or reads back a workbook's values or parts."""

import json
import os
import sys
import zipfile

import docx
import openpyxl
import pptx
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from PIL import Image, ImageDraw
from pptx.util import Inches

job = json.load(sys.stdin)
os.chdir(job["folder"])
if "values" in job:
    sheet = openpyxl.load_workbook(job["values"], data_only=True).active
    print(json.dumps([cell.value for cell in sheet["B"]]))
    sys.exit()
if "parts" in job:
    parts = zipfile.ZipFile(job["parts"]).infolist()
    print(json.dumps({part.filename: part.CRC for part in parts if not part.filename.endswith("/sheet1.xml")}))
    sys.exit()


def workbook(name, formulas, charted):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "My sums"
    for value, formula in zip([10, 32.5, *[None] * 20], formulas, strict=False):
        sheet.append([value, formula])
    sheet["B1"].font = sheet["A3"].font = Font(bold=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, charted, 1, charted, 2))
    sheet.add_chart(chart, "H2")
    book.save(name)


workbook("good.xlsx", ["=SUM(A1:A2)", '=IF(B1>40,"a<b","no")', "=B1>1", "=ROUND(AVERAGE(A1:A3)/1.5,2)"], 2)
texts = openpyxl.Workbook()
texts.active["A3"], texts.active["A4"] = "=SUM(A1:A2)", "=== Notes ==="
texts.active["A3"].data_type = texts.active["A4"].data_type = "s"
texts.save("texts.xlsx")
unchecked = ["=CUBEVALUE(A1)", "=IFERROR(B3+1,0)", "=SUM(B3:B4)", "=[1]Other!A1"]
workbook("bad.xlsx", ["=A1*2", "=A1/A9", *unchecked, "=B7+1", "=XLOOKUP(10,A1:A2,A1:A2)"], 5)

doubtful = ["=SUMPRODUCT(--ISNUMBER(A1:A2))", '=TEXT(A2,"0")', '="x"&1.1*3', "=SUM(SUMIFS(A1:A2,A1:A2,{10,32.5}))"]
workbook("doubtful.xlsx", [*doubtful, "=INDEX(A1:A2,MATCH(10,A1:A2,0))+SUMPRODUCT((A1:A2>20)*A1:A2)"], 1)

report = docx.Document()
paragraph = report.add_paragraph("Dear {{name}}, thank you. ")
paragraph.add_run("Old price.").font.hidden = True
report.add_comment(paragraph.runs[0], text="Too warm?", author="Ann")
report.save("letter.docx")

show = pptx.Presentation()
for body in ["One short point", "\n".join(["A point that goes on for rather longer than it should"] * 12), ""]:
    slide = show.slides.add_slide(show.slide_layouts[1])
    slide.shapes.title.text = "Results"
    slide.placeholders[1].text = body
show.slides[0].shapes.add_textbox(Inches(9), Inches(1), Inches(3), Inches(1)).text = "Too far right"
show.save("deck.pptx")

axes = Image.new("RGB", (600, 400), "white")
ImageDraw.Draw(axes).rectangle((60, 40, 560, 360), outline="black")
axes.save("empty.png")
ImageDraw.Draw(axes).rectangle((200, 150, 260, 360), fill="navy")
axes.save("bars.png")
print("null")
