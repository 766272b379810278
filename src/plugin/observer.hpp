#pragma once

// For a plugin's observer. docs/plugins.md lists the names that stay.
#include "observe/observer.hpp"
