"""Reads the functions of an object file, and the addresses of the pieces' labels."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from elftools.elf.constants import SH_FLAGS, SHN_INDICES
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_ST_INFO_BIND, ENUM_ST_INFO_TYPE
from elftools.elf.sections import Section, SymbolTableIndexSection

from .assembly_listing import PIECE_LABEL

_FUNCTION, _IFUNC = ENUM_ST_INFO_TYPE["STT_FUNC"], ENUM_ST_INFO_TYPE["STT_LOOS"]
_BINDINGS = {ENUM_ST_INFO_BIND["STB_LOCAL"]: "local", ENUM_ST_INFO_BIND["STB_GLOBAL"]: "global"}
_SYMBOL_FIELDS = {
    32: ("name u4", "value u4", "size u4", "info u1", "other u1", "section u2"),
    64: ("name u4", "info u1", "other u1", "section u2", "value u8", "size u8"),
}


@dataclass
class Function:
    """Holds the code at one address, which may have several names."""

    section: int
    address: int
    size: int = 0
    bindings: dict[str, str] = field(default_factory=dict)
    resolved: list[str] = field(default_factory=list)
    """These names are ifuncs: the code only chooses the function that they call."""


class ElfObject:
    def __init__(self, path: Path) -> None:
        """Raises `ELFError` for an object in another format."""
        self.code_sections: dict[int, int] = {}
        """Gives the size of each section that is meant for code. A function may be in another."""
        self.groups: dict[int, str] = {}
        """Gives a section the name of its group, of which a linker keeps one copy."""
        self.piece_addresses: dict[int, tuple[int, int]] = {}
        with path.open("rb") as file:
            elf = ELFFile(file)
            self.architecture = str(elf["e_machine"]).removeprefix("EM_").lower()
            self._order = "<" if elf.little_endian else ">"
            sections = list(elf.iter_sections())
            self.section_names: list[str] = [section.name for section in sections]
            for number, section in enumerate(sections):
                if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section["sh_size"]:
                    self.code_sections[number] = section["sh_size"]
            symbols = list(self._symbols(elf, sections))
            for group in (each for each in sections if each["sh_type"] == "SHT_GROUP"):
                members = np.frombuffer(group.data(), f"{self._order}u4")[1:].tolist()
                self.groups |= dict.fromkeys(members, symbols[group["sh_info"]][0] or group.name)
        is_arm = self.architecture == "arm"
        functions: dict[tuple[int, int], Function] = {}
        for name, section_number, address, size, info in symbols:
            at = section_number, address & ~1 if is_arm else address  # The last bit means Thumb.
            if name.startswith(PIECE_LABEL):
                self.piece_addresses[int(name.removeprefix(PIECE_LABEL))] = at
            elif size and section_number and info & 0xF in (_FUNCTION, _IFUNC):
                function = functions.setdefault(at, Function(*at))
                function.size = max(function.size, size)
                function.bindings[name] = _BINDINGS.get(info >> 4, "weak")
                if info & 0xF == _IFUNC:
                    function.resolved.append(name)
        self.functions = [functions[at] for at in sorted(functions)]

    def _symbols(
        self, elf: ELFFile, sections: list[Section]
    ) -> Iterator[tuple[str, int, int, int, int]]:
        """Views the table as an array, since it has a symbol for every instruction."""
        fields = (each.split() for each in _SYMBOL_FIELDS[elf.elfclass])
        layout = np.dtype([(name, self._order + kind) for name, kind in fields])
        wide = [each for each in sections if isinstance(each, SymbolTableIndexSection)]
        for table in (each for each in sections if each["sh_type"] == "SHT_SYMTAB"):
            names = sections[table["sh_link"]].data()
            rows = np.frombuffer(table.data(), layout)[["name", "section", "value", "size", "info"]]
            for number, (start, section, value, size, info) in enumerate(rows.tolist()):
                if section == SHN_INDICES.SHN_XINDEX:
                    section = wide[0].get_section_index(number)
                yield os.fsdecode(names[start : names.index(0, start)]), section, value, size, info
