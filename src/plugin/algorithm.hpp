#pragma once

// For a plugin's collective algorithm. docs/plugins.md lists the names that stay.
#include "colls/toolkit.hpp"
