#pragma once

#include <string>

namespace mpiemu::network {

// A platform's text as SimGrid is to read it: without comments and <config>, but with every line where it was.
// Throws Error if it uses something of SimGrid's that mpiemu does not model.
std::string screen_xml(const std::string& path, std::string text);

// What to tell the user, given what SimGrid printed when it gave up on a platform.
std::string explain_complaint(const std::string& path, std::string complaint);

}  // namespace mpiemu::network
