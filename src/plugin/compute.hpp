#pragma once

// For a plugin's compute model. docs/plugins.md lists the names that stay.
#include "compute/model.hpp"
