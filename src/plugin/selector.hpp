#pragma once

// For a plugin's selector. docs/plugins.md lists the names that stay.
#include "selectors/rules/conditions.hpp"
#include "selectors/selector.hpp"
