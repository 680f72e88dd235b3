"""Firmware is linked as its own build links it, and a tuned build is never stale."""

import json
import re
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "firmware.md").read_text()
CPU = "-mcpu=cortex-m4 -mthumb"
LINK = "-nostdlib -T board.ld -Wl,--gc-sections"
CMAKE = f"""
    cmake_minimum_required(VERSION 3.19)
    project(p C ASM)
    add_compile_options({CPU} -Os -ffunction-sections -fdata-sections)
    add_library(crc STATIC crc.c)
    add_executable(image start.S main.c)
    target_link_libraries(image crc)
    target_link_options(image PRIVATE {CPU} -nostdlib -T ../board.ld -Wl,--gc-sections)
"""
# LLVM's archiver can't read GCC's intermediate code, like one that lacks the plugin.
CONFIGURE = (
    "cmake -S . -B b -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER=arm-none-eabi-gcc "
    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "
    "-DCMAKE_AR=$(which llvm-ar) -DCMAKE_RANLIB=$(which llvm-ranlib)"
)


@pytest.fixture(autouse=True)
def project(write):
    for name, text in re.findall(r"Save this as `(\S+)`:\n\n```\w*\n(.*?)```", PAGE, re.DOTALL):
        write(name, text)


@pytest.fixture
def tune(cli):
    def with_words(paths, flags):
        options = "--cc arm-none-eabi-gcc --objective linked-size --budget 1 --json -o out"
        return cli("tune", *paths.split(), *options.split(), "--", *flags.split())

    return with_words


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def size_of(image):
    return sum(map(int, shell(f"arm-none-eabi-size {image}").splitlines()[1].split()[:2]))


def test_cmake_gives_the_reported_sizes_with_a_static_library(tune, write):
    write("CMakeLists.txt", CMAKE)
    shell(f"{CONFIGURE} && cmake --build b")
    record = json.loads(tune("b/compile_commands.json", LINK).out)
    assert "-flto" in record["flags"]
    assert record["plain_ratio"] == pytest.approx(record["ratio"])  # They were the only trial.
    assert record["baseline"] == size_of("b/image")
    shell('cmake -B b -DCMAKE_PROJECT_INCLUDE="$PWD/out/featlog.cmake" && cmake --build b')
    assert record["value"] == size_of("b/image")


@pytest.mark.parametrize("paths", [".", "start.S crc.c main.c", "p.toml"])
def test_assembly_is_linked_however_it_is_named(paths, tune, write):
    write("p.toml", '[[program]]\nname = "p"\nsources = ["*.c", "*.S"]\n')
    shell(f"arm-none-eabi-gcc {CPU} -Os {LINK} start.S crc.c main.c -o own -Wl,-Map=own.map")
    shell(f"arm-none-eabi-gcc {CPU} -S crc.c")
    before = Path("own.map").read_text()
    record = json.loads(tune(paths, f"{CPU} {LINK} -Wl,-Map=own.map").out)
    assert record["baseline"] == size_of("own")
    assert Path("own.map").read_text() == before


def test_firmware_is_not_run_unless_that_is_asked_for(cli):
    result = cli("tune", ".", "--cc", "arm-none-eabi-gcc", "--", *CPU.split(), *LINK.split())
    assert result.status == 2 and "--objective linked-size" in result.err


def test_make_adds_the_flags_once(tune):
    tune(".", f"{CPU} {LINK}")
    compiles = [x for x in shell("make -n -f Makefile -f out/featlog.mk").splitlines() if ".c" in x]
    assert [line.split().count("-flto") for line in compiles] == [1, 1]


def test_a_target_keeps_its_start_up_code(tune, write):
    write("other.c", "int main(void) { return 0; }")
    shell(f"arm-none-eabi-gcc {CPU} -Os {LINK} start.S other.c -o own")
    assert json.loads(tune(". --target other", f"{CPU} {LINK}").out)["baseline"] == size_of("own")


def test_the_linkers_own_message_is_shown(tune, write):
    write("small.ld", Path("board.ld").read_text().replace("64K", "32"))
    assert "will not fit in region `FLASH'" in tune(".", f"{CPU} -nostdlib -T small.ld").err
    result = tune(".", f"{CPU} -ffunction-sections -nostdlib -T absent.ld")
    assert "cannot open linker script file absent.ld" in result.err
    assert "give your build's link flags" in result.err
