"""Small data folders, written as text."""

TRUTH = """\
1,1,10,20,40,80,1,1,1
2,1,20,20,40,80,1,1,1
3,1,30,20,40,80,1,1,1
4,1,40,20,40,80,1,1,1
1,2,200,20,40,80,1,1,1
2,2,200,20,40,80,1,1,1
3,2,200,20,40,80,1,1,1
4,2,200,20,40,80,1,1,1
"""
RESULTS = """\
1,1,10,20,40,80,0.9,-1,-1,-1
2,1,20,20,40,80,0.9,-1,-1,-1
3,1,30,20,40,80,0.9,-1,-1,-1
4,1,40,20,40,80,0.9,-1,-1,-1
1,2,200,20,40,80,0.9,-1,-1,-1
2,2,200,20,40,80,0.9,-1,-1,-1
4,3,200,20,40,80,0.9,-1,-1,-1
"""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def seqinfo(length):
    return f"[Sequence]\nframeRate=30\nseqLength={length}\nimWidth=640\nimHeight=480\n"


def sequence(folder, truth=TRUTH, detections=RESULTS, length=4):
    files = {"seqinfo.ini": length and seqinfo(length), "gt/gt.txt": truth, "det/d.txt": detections}
    return write(folder, {name: text for name, text in files.items() if text is not None})


def each_row(text, change):
    """The text with `change` applied to each row's list of fields."""
    return "".join(",".join(map(str, change(row.split(",")))) + "\n" for row in text.splitlines())


def still(frames, identity=1, box="10,20,40,80", tail="1,1,1"):
    return "".join(f"{frame},{identity},{box},{tail}\n" for frame in frames)
