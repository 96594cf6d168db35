"""A humanoid of boxes, as VRM 1.0 or 0.x, and a clip for it. Each thing that can move has a colour of its own."""

import itertools
import json
import struct

RED, GREEN, BLUE, YELLOW, GREY = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (128, 128, 128)
MOUTH, HAPPINESS, RIGHT_HAND, FEET = RED, GREEN, BLUE, YELLOW

_BONES = {"hips": (None, 0, 0.9), "spine": ("hips", 0, 0.1), "chest": ("spine", 0, 0.15), "head": ("chest", 0, 0.25)}
for _side, _x in (("left", 1), ("right", -1)):
    _BONES |= {
        f"{_side}UpperArm": ("chest", 0.2 * _x, 0.15),
        f"{_side}LowerArm": (f"{_side}UpperArm", 0.25 * _x, 0),
        f"{_side}Hand": (f"{_side}LowerArm", 0.25 * _x, 0),
        f"{_side}UpperLeg": ("hips", 0.1 * _x, 0),
        f"{_side}LowerLeg": (f"{_side}UpperLeg", 0, -0.45),
        f"{_side}Foot": (f"{_side}LowerLeg", 0, -0.4),
    }
_NODES = {name: index for index, name in enumerate(_BONES)}
_FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]


class _Gltf:
    def __init__(self, facing=1):
        self.facing, self.binary = facing, b""
        nodes = [{"name": name, "translation": [x * facing, y, 0]} for name, (_, x, y) in _BONES.items()]
        for name, (parent, *_) in _BONES.items():
            if parent:
                nodes[_NODES[parent]].setdefault("children", []).append(_NODES[name])
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes}

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def floats(self, rows):
        data = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data
        columns = list(zip(*rows, strict=True))
        shape = {"type": {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[len(columns)], "count": len(rows), "componentType": 5126}
        return self.add(
            "accessors", {"bufferView": view, **shape, "min": [*map(min, columns)], "max": [*map(max, columns)]}
        )

    def box(self, bone, colour, centre, size, *, grows=False):
        """One that grows has no size until its morph target is on. Returns its node and mesh."""
        turn = (self.facing, 1, self.facing)
        corners = [
            [s * half / 2 for s, half in zip(signs, size, strict=True)]
            for signs in itertools.product((-1, 1), repeat=3)
        ]
        points = [corners[face[corner]] for face in _FACES for corner in (0, 1, 2, 0, 2, 3)]
        paint = {"baseColorFactor": [*(part / 255 for part in colour), 1]}
        material = {"pbrMetallicRoughness": paint, "doubleSided": True, "extensions": {"KHR_materials_unlit": {}}}
        primitive = {"attributes": {"POSITION": self.floats([[0, 0, 0]] * len(points) if grows else points)}}
        primitive |= {"material": self.add("materials", material)}
        primitive |= {"targets": [{"POSITION": self.floats(points)}]} if grows else {}
        mesh = self.add("meshes", {"primitives": [primitive]})
        node = self.add("nodes", {"mesh": mesh, "translation": [c * t for c, t in zip(centre, turn, strict=True)]})
        self.json["nodes"][_NODES[bone]].setdefault("children", []).append(node)
        return node, mesh

    def glb(self, extensions, **more):
        used = [*extensions, "KHR_materials_unlit"]
        document = {**self.json, "buffers": [{"byteLength": len(self.binary)}], "extensions": extensions}
        text = json.dumps({**document, "extensionsUsed": used, **more}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def humanoid(version="1.0", title="Boxy", **more):
    gltf = _Gltf(facing=1 if version == "1.0" else -1)
    gltf.box("head", GREY, (0, 0.1, 0), (0.22, 0.24, 0.2))
    gltf.box("spine", GREY, (0, 0.1, 0), (0.3, 0.5, 0.15))
    gltf.box("rightHand", RIGHT_HAND, (0, 0, 0), (0.1, 0.1, 0.1))
    gltf.box("leftFoot", FEET, (0, 0, 0), (0.1, 0.1, 0.1))
    mouth = gltf.box("head", MOUTH, (0, 0.04, 0.11), (0.16, 0.1, 0.01), grows=True)
    happy = gltf.box("head", HAPPINESS, (0, 0.16, 0.11), (0.16, 0.08, 0.01), grows=True)
    if version == "1.0":
        binds = {"aa": mouth, "happy": happy}
        preset = {
            name: {"morphTargetBinds": [{"node": node, "index": 0, "weight": 1}]} for name, (node, _) in binds.items()
        }
        preset["happy"]["overrideMouth"] = "block"
        vrm = {
            "specVersion": "1.0",
            "meta": {"name": title, "authors": ["The tests"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
            "humanoid": {"humanBones": {name: {"node": node} for name, node in _NODES.items()}},
            "expressions": {"preset": preset, "custom": {"Smug": {}}},
        }
        return gltf.glb({"VRMC_vrm": vrm}, **more)
    groups = [
        {"name": name.title(), "presetName": name, "binds": [{"mesh": mesh, "index": 0, "weight": 100}]}
        for name, (_, mesh) in {"a": mouth, "joy": happy}.items()
    ]
    vrm = {
        "meta": {"title": title, "author": "The tests", "licenseName": "CC0", "commercialUssageName": "Allow"},
        "humanoid": {"humanBones": [{"bone": name, "node": node} for name, node in _NODES.items()]},
        "blendShapeMaster": {"blendShapeGroups": groups},
    }
    return gltf.glb({"VRM": vrm}, **more)


def raised_arm():
    """A clip that holds her right arm straight up for a minute."""
    gltf = _Gltf()
    sampler = {"input": gltf.floats([[0], [60]]), "output": gltf.floats([[0, 0, -0.7071, 0.7071]] * 2)}
    channel = {"sampler": 0, "target": {"node": _NODES["rightUpperArm"], "path": "rotation"}}
    gltf.add("animations", {"samplers": [sampler], "channels": [channel]})
    bones = {name: {"node": node} for name, node in _NODES.items()}
    return gltf.glb({"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": {"humanBones": bones}}})
