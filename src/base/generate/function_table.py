"""usage: function_table.py FUNCTIONS_TXT HEADER"""

import sys
from pathlib import Path

import table


def row(number: int, function: table.Function) -> str:
    name = function.name if function.kind == "device" else "MPI_" + function.name
    traits = ", ".join(f".{trait} = true" for trait in sorted(function.traits))
    return f'    {{FunctionId{{{number}}}, "{name}", {{{traits}}}}},\n'


def main(source: Path, header: Path) -> None:
    rows = "".join(row(number, function) for number, function in enumerate(table.read(source)))
    header.parent.mkdir(parents=True, exist_ok=True)
    header.write_text(f'// {table.NOTICE}\n#pragma once\n#include "base/function.hpp"\nnamespace mpiemu {{\n'
                      f"inline constexpr ApiFunction function_table[] = {{\n{rows}}};\n}}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
