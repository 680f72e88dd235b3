"""Writes a result as a fragment for Make and a file for CMake, which win over a build's own -O."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from featlog.datalog import write_file
from featlog.extractor import FeatlogError

from .objectives import LINK_TIME

_MAKE = """\
# Written by `featlog tune`. Include it at the end of your Makefile, or run
#     make -f Makefile -f {{this file}}
# It needs GNU Make 4.3, and rules that use CFLAGS, CXXFLAGS, FFLAGS and LDFLAGS.
FEATLOG_DIR := $(patsubst %/,%,$(dir $(abspath $(lastword $(MAKEFILE_LIST)))))
FEATLOG_FLAGS = {flags}
FEATLOG_LINK_FLAGS = {link}
FEATLOG_FILE_FLAGS = {files}
%: private override CFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
%: private override CXXFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
%: private override FFLAGS += $(FEATLOG_FLAGS) $(FEATLOG_FILE_FLAGS)
override LDFLAGS += $(FEATLOG_LINK_FLAGS)
# Objects and programs depend on .featlog-state, which changes with the flags, plan and profiles.
FEATLOG_STATE := $(shell cd '$(FEATLOG_DIR)' && cat featlog.mk plan.txt profiles/* 2>&- | cksum)
$(shell echo $(FEATLOG_STATE) | cmp -s - .featlog-state || echo $(FEATLOG_STATE) >.featlog-state)
FEATLOG_BUILT := $(shell find . -type f ! -path '*[!-+./_[:alnum:]]*' \\
    '(' -name '*.o' -print -o -perm -u+x -exec grep -IL '' {{}} + ')')
$(FEATLOG_BUILT) $(abspath $(FEATLOG_BUILT)): .EXTRA_PREREQS += .featlog-state
"""
_CMAKE = """\
# Written by `featlog tune`. Include it in your CMakeLists.txt, or run
#     cmake -DCMAKE_PROJECT_INCLUDE={{this file}} ...
# It needs CMake 3.19, and applies to all targets once they are defined.
include_guard(GLOBAL)
set_property(GLOBAL PROPERTY FEATLOG_DIR "${{CMAKE_CURRENT_LIST_DIR}}")

function(featlog_tune folder)
  get_property(FEATLOG_DIR GLOBAL PROPERTY FEATLOG_DIR)
  file(GLOB inputs "${{FEATLOG_DIR}}/plan.txt" "${{FEATLOG_DIR}}/profiles/*")
  get_property(targets DIRECTORY "${{folder}}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${{target}} TYPE)
    if(NOT type MATCHES "EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY")
      continue()
    endif()
    target_compile_options(${{target}} PRIVATE {flags})
    target_link_options(${{target}} PRIVATE {link})
    get_target_property(sources ${{target}} SOURCES)
    foreach(source IN LISTS sources)
      get_filename_component(path "${{source}}" ABSOLUTE BASE_DIR "${{folder}}")
      set(own "")
{files}      set_property(SOURCE "${{path}}" TARGET_DIRECTORY ${{target}}
        APPEND PROPERTY COMPILE_OPTIONS ${{own}})
      set_property(SOURCE "${{path}}" TARGET_DIRECTORY ${{target}}
        APPEND PROPERTY OBJECT_DEPENDS ${{inputs}})
    endforeach()
  endforeach()
  get_property(folders DIRECTORY "${{folder}}" PROPERTY SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    featlog_tune("${{below}}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${{CMAKE_SOURCE_DIR}}" CALL featlog_tune "${{CMAKE_SOURCE_DIR}}")
"""


@dataclass(frozen=True)
class Settings:
    flags: Sequence[str]
    link: Sequence[str] = ()
    files: Mapping[str, Sequence[str]] = field(default_factory=dict)


def write_fragments(settings: Settings, folder: Path, notes: list[str]) -> list[str]:
    """The fragments name the folder's files from their own place, so the folder can be moved."""
    home = f"{folder.absolute()}/"
    if LINK_TIME in settings.flags:  # Otherwise a plain `ar` can't index a static library.
        settings = replace(settings, flags=[*settings.flags, "-ffat-lto-objects"])
    texts = {"featlog.mk": _for_make(settings, home), "featlog.cmake": _for_cmake(settings, home)}
    for name, text in texts.items():
        write_file(folder / name, text.encode(errors="surrogateescape"))
    make, cmake = (shlex.quote(str(folder.absolute() / name)) for name in texts)
    notes.append(
        f"build with `make -f Makefile -f {make}` or `cmake -DCMAKE_PROJECT_INCLUDE={cmake}`"
    )
    return [str(folder / name) for name in texts]


def _for_make(settings: Settings, home: str) -> str:
    def words(flags: Sequence[str]) -> str:
        def text(part: str) -> str:
            return shlex.quote(part).replace("$", "$$").replace("#", r"\#") if part else ""

        return " ".join("'$(FEATLOG_DIR)'/".join(map(text, flag.split(home))) for flag in flags)

    for name in filter(re.compile(r"[\s%$#,()\\]").search, settings.files):
        raise FeatlogError(f"Make can't name the file `{name}`; rename it")
    # Of two names that a path ends in, the longer counts. Flags hold commas, so they are variables.
    files = sorted(settings.files.items(), key=lambda each: -len(each[0]))
    tests = (
        f"$(if $(filter %/{name},$(abspath $<)),$(FEATLOG_{k}))"
        for k, (name, _) in enumerate(files)
    )
    chosen = "$(or " + ", \\\n    ".join(tests) + ")" if files else ""
    chosen += "".join(f"\nFEATLOG_{k} = {words(own)}" for k, (_, own) in enumerate(files))
    return _MAKE.format(flags=words(settings.flags), link=words(settings.link), files=chosen)


def _for_cmake(settings: Settings, home: str) -> str:
    def quoted(text: str) -> str:
        parts = (re.sub(r'[\\"$;]', r"\\\g<0>", part) for part in text.split(home))
        return '"' + "${FEATLOG_DIR}/".join(parts) + '"'

    def words(flags: Sequence[str]) -> str:
        return " ".join(map(quoted, flags))

    files = "".join(
        f"      if(path MATCHES {quoted('/' + re.escape(name) + '$')})\n"
        f"        set(own {words(settings.files[name])})\n      endif()\n"
        for name in sorted(settings.files, key=len)
    )
    # CMake drops an option that a target has already, wherever that stands.
    flags, link = (
        words(["SHELL:" + " ".join(f'"{x}"' if home in x else shlex.quote(x) for x in each)])
        for each in (settings.flags, settings.link)
    )
    return _CMAKE.format(flags=flags, link=link, files=files)
