"""The ways in which people and their programs save a text again. Each gives the file's bytes."""

import csv
import gzip
import html
import io
import json
import re

from synth.wrapped import each_line


def lines(change):
    return lambda text: each_line(text, change).encode()


def replacing(*pairs):
    def save(text):
        for pattern, replacement in pairs:
            text = re.sub(pattern, replacement, text, flags=re.M)
        return text.encode()

    return save


def mixed_line_ends(text):
    ends = enumerate(text.splitlines())
    return "".join(line + ("\n", "\r\n")[n % 2] for n, line in ends).encode()


# What any editor or transfer may do to any file.
STORED = {
    "crlf": replacing(("\n", "\r\n")),
    "cr": replacing(("\n", "\r")),
    "mixed-line-ends": mixed_line_ends,
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "blank-lines-after": lambda text: (text + "\n\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
# What typing, or copying from a page, may do.
COPIED = {
    "converted-twice": replacing(("\n", "\r\r\n")),
    "blank-lines-before": lambda text: ("\n \n" + text).encode(),
    "trailing-spaces": lines(lambda line: line + "  "),
    "indented": lines(lambda line: "    " + line),
    "no-break-spaces": replacing((" ", "\xa0")),
}
CURLY = replacing(('"([^"\n]*)"', r"“\1”"), ("'([^'\n]*)'", r"‘\1’"), (" - ", " – "))  # noqa: RUF001


def in_windows_1252(save):
    return lambda text: save(text).decode().encode("cp1252", "replace")


def cri_in_parts(line):
    stamp, half = "2026-03-03T09:15:02.000000001Z stderr", len(line) // 2
    return f"{stamp} P {line[:half]}\n{stamp} F {line[half:]}"


# What happens to a program's output on its way to a file, a ticket or a mail.
HANDED_OVER = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "no-colour": replacing(("\033\\[\\d+m", "")),
    "visible-colour": replacing(("\033", "←")),
    "coloured": lines(lambda line: f"\033[1;31m{line}\033[0m"),
    "double-spaced": replacing(("\n", "\n\n")),
    "tab-indented": lines(lambda line: "\t" + line),
    "tabs-expanded": lambda text: text.expandtabs().encode(),
    "blanks-collapsed": replacing(("[ \t]+", " ")),
    "title": lambda text: f"Run of 3 March\n\nme@n17:~$ ./run.sh\n{text}".encode(),
    "markdown": lambda text: f"It fails so:\n\n```text\n{text}```\n\nAny idea?\n".encode(),
    "chat": lambda text: f"```{text.rstrip()}```\n".encode(),
    "visible-cr": replacing(("\n", "^M\n")),
    "quoted": lines(lambda line: "> " + line),
    "word-processor": CURLY,
    "windows-1252": in_windows_1252(CURLY),
    "windows-1252-spaces": in_windows_1252(replacing((" ", "\xa0"))),
    "windows-1252-some-spaces": in_windows_1252(replacing((" ([^ ]* ?)", "\xa0\\1"))),
    "html": lambda text: html.escape(text).encode(),
    "html-spaces": lambda text: html.escape(text, quote=False).replace("  ", " &nbsp;").encode(),
    "line-separators": replacing(("\n", "\u2028")),
    "next-lines": replacing(("\n", "\x85")),
    "typeset": replacing((" ", "\u2002"), ("-", "\u2011")),
    "utf-16-appended": lambda text: b"The first run:\n" + text.encode("utf-16"),
    "before-utf-16": lambda text: text.encode() + ("The next run\r\n" * 200).encode("utf-16"),
    "after-utf-16": lambda text: ("The first run\r\n" * 200).encode("utf-16") + text.encode(),
    "after-short-utf-16": lambda text: "\ufeffRun 1\n".encode("utf-16-be") + text.encode(),
    "shipped": lines(lambda line: json.dumps({"ts": 1772529302.1, "message": line})),
    "invalid-utf8": lambda text: text.encode().replace(b"n17", b"n\xff") + b"caf\xe9 \xff\n",
}


def page(line, join="\n", start="<!DOCTYPE html>\n<html><body><pre>", end="</pre></body></html>\n"):
    def save(text):
        escaped = map(html.escape, text.removesuffix("\n").split("\n"))
        return (start + join.join(map(line, escaped)) + end).encode()

    return save


def highlighted(line):
    return re.sub(r"(?<![&#\w])\w+", r'<span class="w" title="a>b">\g<0></span>', line)


def numbered_entities(line):
    return re.sub("[ :=/]", lambda mark: f"&#{ord(mark[0])};", line)


HEAD = '<html><head><meta charset="utf-8"><title>Log</title></head><body><pre>'
MARGIN = '  <div class="log-line"><a href="#L7" class="line-number">7</a><span>{}</span></div>'
# The source of a page that shows the log.
PAGES = {
    "page": page(str),
    "page-after-head": page(str, start=HEAD),
    "page-spans": page('<span style="color:red">{}</span>'.format),
    "page-highlighted": page(highlighted),
    "page-breaks": page("{}<BR>".format, start="", end="\n"),
    "page-in-one-line": page(lambda line: line.replace(" ", "&nbsp;"), join="<br />"),
    "page-with-margin": page(MARGIN.format),
    "page-table": page("<tr><td></td><td>{}</td></tr>".format, join=""),
    "junit": page(str, start='<testsuite name="a"><system-out>', end="</system-out></testsuite>"),
    "junit-cdata": lambda text: f"<system-out><![CDATA[{text}]]></system-out>\n".encode(),
    "page-entities": page(numbered_entities),
    "page-unescaped": lines("{}<br>".format),
}


def numbered(prefix):
    def save(text):
        rows = enumerate(text.splitlines(keepends=True), 812)
        return "".join(prefix.format(number) + row for number, row in rows).encode()

    return save


EXCERPTS = {
    "grep-names": numbered("logs/n17-a.log:"),
    "grep-both": numbered("slurm-7.out:{}:"),
    "grep-context": numbered("job.log.1-{}-"),
    "diff": numbered("+"),
}
RANKS = {
    "mpirun": lines("[1,3]<stdout>:".__add__),
    "srun": lines(" 3: ".__add__),
    "torchrun": lines("[rank3]:".__add__),
    "srun-torchrun": lines("3: [default0]:".__add__),
}
# These also say that a line is a program's, and not the kernel's.
WRAPPED = {
    "ts": lines(lambda line: "Mar 03 09:15:02 " + line),
    "cri": lines(cri_in_parts),
    "journal-bytes": lines(
        lambda line: json.dumps({"MESSAGE": [*f"\033[1m{line}".encode()], "_TRANSPORT": "stdout"})
    ),
    "docker": lines(
        lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}, separators=",:")
    ),
}


def documents(text):
    """A JSON document, or the several of JSON lines."""
    try:
        return [json.loads(text)]
    except ValueError:
        return [json.loads(line) for line in text.splitlines()]


def formatted(change=lambda document: document, **layout):
    def save(text):
        return "".join(json.dumps(change(d), **layout) + "\n" for d in documents(text)).encode()

    return save


def through_floats(document):
    return json.loads(json.dumps(document), parse_int=float)


def coloured_tokens(text):
    """As jq -C prints."""
    return re.sub(rb'"(\\.|[^"\\])*"|[][{}]', b"\033[34;1m\\g<0>\033[0m", formatted(indent=2)(text))


FORMATTED = {
    "minified": formatted(separators=",:"),
    "pretty": formatted(indent=4),
    "sorted": formatted(sort_keys=True),
    "through-floats": formatted(through_floats),
}
FORMATTED_OUTPUT = {
    "coloured-tokens": coloured_tokens,
    "rank": lambda text: lines("[rank3]: ".__add__)(formatted(indent=1)(text).decode()),
}


def table(change=lambda rows: rows, **dialect):
    def save(text):
        out = io.StringIO()
        csv.writer(out, **dialect).writerows(change(list(csv.reader(text.splitlines()))))
        return out.getvalue().encode()

    return save


def titles(change):
    return table(lambda rows: [["Export"], [], list(map(change, rows[0])), *rows[1:]])


def numbers(change, **dialect):
    def changed(rows):
        return [[change(int(cell)) if cell.isdigit() else cell for cell in row] for row in rows]

    return table(changed, **dialect)


EXPORTED = {
    "quotes-where-needed": table(),
    "semicolons": table(delimiter=";"),
    "tab-separated": table(delimiter="\t"),
    "blank-after-comma": replacing((",", ", ")),
    "blank-rows": table(lambda rows: [r for row in rows for r in (row, [""] * len(row), [])]),
    "capital-titles": titles(str.upper),
    "titles-as-words": titles(lambda title: title.replace("_", " ").capitalize()),
    "columns-reversed": table(lambda rows: [row[::-1] for row in rows]),
    "padded-cells": table(
        lambda rows: [[f" {c} " for c in row] for row in rows], quoting=csv.QUOTE_ALL
    ),
    "column-added": table(lambda rows: [[*row, "note"] for row in rows]),
    "whole-with-point": numbers("{}.0".format),
    "whole-with-comma": numbers("{},00".format, delimiter=";"),
    "thousands": numbers("{:,}".format),
}

DECIMAL = r"(?<![\w.:])(\d+)\.(\d+)(?![\w.])"


def through_a_spreadsheet(text):
    """Rows of numbers in cells, without needless zeros, and all rows as wide as the widest."""

    def row(line):
        if not re.fullmatch(r"(\s*(D/D|N/A|[\d.]+))+\s*", line):
            return line + ";;;"
        *cells, last = line.split()
        cells = [f"{float(cell):.10g}" if "." in cell else cell for cell in cells]
        return ";".join([*cells, last, ""]).replace(".", ",")

    return each_line(text, row).encode()


LOCALISED = {
    "decimal-commas": replacing((DECIMAL, r"\1,\2")),
    "thousands-points": replacing(
        (DECIMAL, r"\1,\2"), (r"\b1000,", "1.000,"), ("33554432", "33.554.432")
    ),
}
