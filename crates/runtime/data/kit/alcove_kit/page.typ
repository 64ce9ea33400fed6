// The page's design. to_pdf.py defines the colours, `paper` and `fonts` before it, and the content after.
#set page(
  width: paper.at(0),
  height: paper.at(1),
  margin: margin,
  footer: context align(center, text(8.5pt, fill: muted, counter(page).display("1 / 1", both: true))),
)
#set text(font: fonts, size: 10.5pt, fill: ink)
#set par(leading: 0.72em, spacing: 1.15em)
#show selector.or(list, enum): set par(spacing: 0.85em)
#set list(indent: 0.6em, body-indent: 0.6em, spacing: 0.85em, marker: ([•], [–]))
#set enum(indent: 0.4em, spacing: 0.85em)
#show heading: set text(fill: navy, size: 10.5pt)
#show heading: set block(above: 18pt, below: 10pt)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 2): set text(size: 12pt)
#show link: set text(fill: accent)
#show raw: set text(font: ("DejaVu Sans Mono", ..fonts), size: 1.1em)
#show raw.where(block: true): block.with(width: 100%, fill: tint, inset: 9pt, radius: 3pt)
#show figure.caption: set text(9pt, fill: muted)
#show figure: set block(spacing: 16pt)
#set figure(numbering: none)

#let opening(body) = block(
  width: 100%,
  below: 16pt,
  inset: (bottom: 12pt),
  stroke: (bottom: 1.2pt + accent),
  text(23pt, weight: "bold", fill: navy, body),
)

#let quotation(body) = block(inset: (x: 12pt, y: 5pt), stroke: (left: 2.5pt + accent), text(fill: muted, body))

#let grid-of(size, columns, aligns, header, cells) = {
  set text(size)
  block(spacing: 14pt, table(
    columns: columns,
    align: aligns,
    inset: (x: 0.55em, y: 0.65em),
    stroke: (x, y) => (bottom: 0.5pt + rule),
    fill: (x, y) => if y == 0 { navy } else if calc.even(y) { tint },
    table.header(..header.map(cell => text(fill: white, weight: "bold", cell))),
    ..cells,
  ))
}
