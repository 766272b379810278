#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace mpiemu {

inline constexpr Bytes largest_input_file = Bytes{64} << 20;

// A UTF-8 file's text without its byte order mark. Throws Error if it is unreadable, too large or not text.
std::string read_text_file(const std::string& path);

// Replaces a regular file whole or not at all; a device or pipe is written in place. Throws Error.
void write_file(const std::string& path, std::string_view text);

// Tells whether a file has changed: by its content, and beyond 64 MiB by its time too. It is "none" if there is no
// file.
std::string checksum_of_file(const std::string& path);

// By the time that the file system stamps it with, which unlike its date nobody can set.
bool has_changed_since(const std::string& path, std::filesystem::file_time_type start);

// Lets this process open as many files as the system allows, since every rank may have its own.
void raise_file_limit();

}  // namespace mpiemu
