#pragma once

#include <string>

#include "observe/result.hpp"

namespace mpiemu::report {

// The few lines that follow a run on standard error.
std::string summary(const observe::Result& result);
// Its line on that, which is empty without figures for power.
std::string energy(const observe::Result& result);

// The body's lines, indented, with the label before the first. An empty body leaves the section out.
std::string section(std::string_view label, const std::string& body);

}  // namespace mpiemu::report
