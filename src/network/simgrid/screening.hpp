#pragma once

#include <string>

namespace mpiemu::network {

// An XML platform's text as SimGrid is to get it: on the same lines, but without its <config>, which the platform's
// keys have taken up. Throws Error if it is too large.
std::string screen_xml(const std::string& path, std::string text);

// What SimGrid has said of that text, for the user.
std::string explain_complaint(const std::string& path, std::string complaint);

}  // namespace mpiemu::network
