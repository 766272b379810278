#pragma once

#include "calibrate/fitting/node_figures.hpp"

namespace mpiemu::calibrate {

// Finds a core's and a socket's memory bandwidth from the triads among the series. Throws Error.
void fit_memory(const std::vector<Series>& series, NodeFigures& figures);

}  // namespace mpiemu::calibrate
