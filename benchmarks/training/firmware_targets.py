"""The microcontrollers that have size models of their own.

They need Debian's gcc-arm-none-eabi, gcc-riscv64-unknown-elf, picolibc-arm-none-eabi and
picolibc-riscv64-unknown-elf.
"""

from typing import NamedTuple


class Target(NamedTuple):
    cc: str
    machine_flags: tuple[str, ...]

    @property
    def flags(self) -> tuple[str, ...]:
        usual = "--specs=picolibc.specs", "-ffunction-sections", "-fdata-sections"
        return (*self.machine_flags, *usual) if self.machine_flags else ()


HOST = Target("gcc", ())
TARGETS = {
    "arm": Target("arm-none-eabi-gcc", ("-mcpu=cortex-m4", "-mthumb")),
    "riscv": Target("riscv64-unknown-elf-gcc", ("-march=rv32imac", "-mabi=ilp32")),
}
