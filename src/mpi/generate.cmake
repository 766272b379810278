# cmake -D TABLE=functions.txt -D BUILD=folder -P generate.cmake
# Writes the prototypes, the declarations of what api/ defines, the bindings and the coverage page.
cmake_minimum_required(VERSION 3.25)

set(id 0)

# Adds MPI_<name> and PMPI_<name>. The body may use `entry`.
macro(bind result name parameters body)
  set(listed "${parameters}")
  if(listed STREQUAL "")
    set(listed void)
  endif()
  string(APPEND prototypes "${result} MPI_${name}(${listed});\n${result} PMPI_${name}(${listed});\n")
  string(APPEND bindings "${result} PMPI_${name}(${listed}) {\n  static constexpr Function function{${id}, \"MPI_${name}\"};\n"
                         "  Entry entry(function, __builtin_return_address(0));\n  ${body}\n}\n"
                         "[[gnu::weak, gnu::alias(\"PMPI_${name}\")]] decltype(PMPI_${name}) MPI_${name};\n\n")
  string(APPEND names_${state} " `MPI_${name}`")
  math(EXPR id "${id} + 1")
endmacro()

# An error goes to the handler of the call's communicator.
macro(bind_guarded name parameters statement)
  bind(int ${name} "${parameters}"
       "try {\n    ${statement};\n    return MPI_SUCCESS;\n  } catch (const MpiError& error) {\n    return entry.raise(error, ${comm});\n  }")
endmacro()

macro(end_section)
  if(section)
    string(APPEND coverage "\n## ${section}\n")
    foreach(each Provided Missing)
      if(names_${each})
        string(APPEND coverage "\n${each}:${names_${each}}\n")
      endif()
      set(names_${each} "")
    endforeach()
  endif()
endmacro()

file(STRINGS ${TABLE} lines REGEX "^[a-z=]")
foreach(line IN LISTS lines)
  if(line MATCHES "^== (.*)")
    end_section()
    set(section ${CMAKE_MATCH_1})
    continue()
  elseif(NOT line MATCHES "^([a-z]+) ([A-Za-z_]+) ([A-Za-z_0-9]+)\\((.*)\\)( = (.*))?$")
    message(FATAL_ERROR "${TABLE}: cannot read: ${line}")
  endif()
  set(kind ${CMAKE_MATCH_1})
  set(result ${CMAKE_MATCH_2})
  set(name ${CMAKE_MATCH_3})
  set(parameters "${CMAKE_MATCH_4}")
  set(other "${CMAKE_MATCH_6}")

  set(state Provided)
  set(comm MPI_COMM_WORLD)
  if(parameters MATCHES "MPI_Comm ([a-z_0-9]+)")
    set(comm ${CMAKE_MATCH_1})
  endif()
  set(types "")
  set(arguments "")
  if(parameters)
    string(REPLACE ", ..." "" named "${parameters}")
    string(REGEX REPLACE "[^,]* ([A-Za-z_0-9]+)([][0-9]*),?" ", \\1" arguments "${named}")
    string(REGEX REPLACE " [A-Za-z_0-9]+([][0-9]*)(,|$)" "\\1\\2" types "${named}")
    set(types ", ${types}")
  endif()
  set(self "entry.initialized()")
  if(kind STREQUAL anytime)
    set(self "entry.rank()")
  endif()
  set(call "api::${name}(${self}${arguments})")

  if(kind STREQUAL missing)
    set(state Missing)
    bind(${result} ${name} "${parameters}" "entry.refuse();")
  elseif(other)
    bind_guarded(${name} "${parameters}" "api::${other}(${self}${arguments})")
  elseif(kind STREQUAL collective)
    string(APPEND declarations "Operation ${name}(Rank&${types});\n")
    string(TOLOWER ${name} lower)
    bind_guarded(${name} "${parameters}" "perform(entry.rank(), ${call})")
    bind_guarded(I${lower} "${parameters}, MPI_Request* request" "begin(entry.rank(), ${call}, request)")
    bind_guarded(${name}_init "${parameters}, MPI_Info info, MPI_Request* request" "keep(entry.rank(), ${call}, request)")
  elseif(result STREQUAL int)
    string(APPEND declarations "void ${name}(Rank&${types});\n")
    bind_guarded(${name} "${parameters}" "${call}")
  else()
    string(APPEND declarations "${result} ${name}(Rank&${types});\n")
    bind(${result} ${name} "${parameters}" "return ${call};")
  endif()
endforeach()
end_section()

set(notice "Generated from src/mpi/functions.txt.")
file(WRITE ${BUILD}/include/mpi_functions.h "/* ${notice} */\n${prototypes}")
file(WRITE ${BUILD}/generated/mpi/api.h
     "// ${notice}\n#pragma once\n#include \"mpi/operation.hpp\"\n#include \"mpi/rank.hpp\"\n\n"
     "namespace mpiemu::mpi::api {\n${declarations}}\n")
file(WRITE ${BUILD}/generated/mpi/bindings.cpp
     "// ${notice}\n#include \"mpi/api.h\"\n#include \"mpi/entry.hpp\"\n\n"
     "using namespace mpiemu::mpi;\nusing mpiemu::rank::Function;\n\nextern \"C\" {\n\n${bindings}}\n")
file(WRITE ${BUILD}/share/mpiemu/coverage.md
     "# MPI functions\n\n<!-- ${notice} -->\n\nEach has its `PMPI_` twin. A missing function links, and ends the job with its name when it is called.\n${coverage}")
