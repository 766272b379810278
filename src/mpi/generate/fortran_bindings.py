"""The entry points that GNU Fortran calls. One serves mpif.h and both modules, whose arguments have the same layout."""

from table import NOTICE, Function, Parameter

ONLY_IN_C = ("Status_c2f", "Status_f2c", "Status_c2f08", "Status_f082c", "File_c2f", "File_f2c", "Op_create_c",
             "Register_datarep_c")
OLD_ATTRIBUTES = ("Keyval_create", "Attr_put", "Attr_get")  # whose values are plain integers
ADDRESS_RESULTS = ("baseptr", "buffer_addr")


def in_fortran(functions: list[Function]) -> list[Function]:
    return [each for each in functions if each.name not in ONLY_IN_C and not each.name.startswith("T_")]


def passed(function: Function) -> list[Parameter]:
    starts = function.name in ("Init", "Init_thread", "Info_create_env")
    return [each for each in function.parameters if not (starts and each.name in ("argc", "argv"))]


def has_ierror(function: Function) -> bool:
    return function.result == "int" and not function.is_variadic


def adapted(function: Function, parameter: Parameter) -> tuple[str, str]:
    """The type in which Fortran passes an argument, and the expression that gives C's."""
    name, base = parameter.name, parameter.base
    value = "int" if function.name in OLD_ATTRIBUTES else "MPI_Aint"
    if base == "char":
        return "char*", f"{'InText' if 'const' in parameter.type else 'OutText'}({name}, {name}_length)"
    if name == "attribute_val":
        is_read = function.parameters[-1].name == "flag"
        return f"{value}*", (f"AttributeOut({name}, *{function.parameters[1].name}, flag).place()" if is_read
                             else f"as_pointer(*{name})")
    if name.endswith("keyval") and function.name.endswith(("get_attr", "Attr_get")):
        return "int*", f"key_for_c(*{name})"
    if name == "extra_state":
        return f"{value}*", name
    if base == "void":
        return "void*", name if name in ADDRESS_RESULTS else f"buffer_at({name})"
    if base == "MPI_File":
        return "int*", f"FileOut({name})" if parameter.is_pointer else f"PMPI_File_f2c(*{name})"
    if base == "MPI_Status":
        return "MPI_Status*", f"status_at({name})"
    if name.endswith("weights"):
        return "int*", f"weights_at({name})"
    if name in ("buflen", "pset_len"):
        return "int*", f"Room({name})"
    if name == "array_of_indices" or (name == "indx" and not parameter.brackets):
        return "int*", f"Indices({name}{', outcount' if parameter.brackets else ''})"
    if parameter.brackets == "[][3]":
        return "int*", f"reinterpret_cast<int(*)[3]>({name})"
    if base.endswith("_function") and takes_callbacks(function):
        return "Procedure", name
    return f"{base}*", name if parameter.is_pointer else f"*{name}"


def takes_callbacks(function: Function) -> bool:
    """Those whose callbacks differ in Fortran go through fortran/callbacks.cpp."""
    return any(each.name == "extra_state" for each in function.parameters)


def entry_point(function: Function) -> str:
    symbol = f"mpi_{function.name.lower()}"
    listed = [f"{adapted(function, each)[0]} {each.name}" for each in passed(function)]
    listed += ["int* ierror"] if has_ierror(function) else []
    listed += [f"std::size_t {each.name}_length" for each in passed(function) if each.base == "char"]
    arguments = [adapted(function, each)[1] if each in passed(function) and function.kind != "missing" else "{}"
                 for each in function.parameters]
    callee = f"MPI_{function.name}"
    if takes_callbacks(function):
        arguments.insert(0, callee)
        callee = "with_callbacks"
    call = f"{callee}({', '.join(arguments)})"
    result = "void" if function.result == "int" else function.result
    statement = f"report(ierror, {call})" if has_ierror(function) else call if result == "void" else f"return {call}"
    aliases = "".join(f'[[gnu::weak, gnu::alias("p{symbol}_")]] decltype(p{symbol}_) {alias};\n'
                      for alias in (f"{symbol}_", f"{symbol}_f08_", f"p{symbol}_f08_"))
    return (f"{result} p{symbol}_({', '.join(listed)}) {{\n"
            f"  mpiemu::mpi::fortran_caller = __builtin_return_address(0);\n  {statement};\n}}\n{aliases}\n")


def entry_points(functions: list[Function]) -> str:
    return (f'// {NOTICE}\n#include "mpi/entry.hpp"\n#include "mpi/fortran/arguments.hpp"\n'
            '#include "mpi/fortran/callbacks.hpp"\n\n'
            'using namespace mpiemu::mpi::fortran;\n\nextern "C" {\n\n'
            + "".join(map(entry_point, in_fortran(functions))) + "}\n")
