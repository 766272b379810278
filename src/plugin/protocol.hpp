#pragma once

// For a plugin's protocol model. docs/plugins.md lists the names that stay.
#include "transport/moves.hpp"
#include "transport/protocol.hpp"
