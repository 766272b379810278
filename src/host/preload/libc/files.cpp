// The standard streams and the working directory, which a rank may change for itself alone.

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "host/fiber/streams.hpp"
#include "host/preload/process_rank.hpp"

using namespace mpiemu::host::fiber;

namespace {

bool is_shared(const std::FILE* stream) { return running != nullptr && is_shared_stream(stream); }
bool is_output(int descriptor) {
  return running != nullptr && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

void replace(const std::FILE* stream, std::FILE* replacement) {
  for (std::FILE** variable : {&stdin, &stdout, &stderr}) {
    if (*variable != stream) continue;
    *variable = replacement;
    return;
  }
}

void redirect(int descriptor, int target) {
  hand_in_output();
  finish_lines(*running, false);
  int& current = running->hidden().descriptors[descriptor - 1];
  if (current > STDERR_FILENO) MPIEMU_REAL(close)(current);
  current = target;
}

int own(int descriptor) { return is_output(descriptor) ? running->hidden().descriptors[descriptor - 1] : descriptor; }

std::FILE* reopen(const char* path, const char* mode, std::FILE* stream) {
  std::FILE* const opened = path == nullptr ? stream : std::fopen(path, mode);
  if (opened == nullptr || opened == stream) return opened;
  if (!is_output(fileno(stream))) {
    replace(stream, opened);
    return opened;
  }
  redirect(fileno(stream), dup(fileno(opened)));
  std::fclose(opened);
  return stream;
}

int note_directory(int result) {
  std::error_code ignored;
  if (running != nullptr && result == 0) running->hidden().working_directory = std::filesystem::current_path(ignored);
  return result;
}

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* data, std::size_t size) {
  if (descriptor > STDERR_FILENO) publish();
  if (!is_output(descriptor)) return MPIEMU_REAL(write)(descriptor, data, size);
  print(descriptor, {static_cast<const char*>(data), size});
  return static_cast<ssize_t>(size);
}

ssize_t read(int descriptor, void* data, std::size_t size) {
  if (running != nullptr && descriptor == STDIN_FILENO) descriptor = fileno(stdin);
  return MPIEMU_REAL(read)(descriptor, data, size);
}

int dup(int descriptor) noexcept { return MPIEMU_REAL(dup)(own(descriptor)); }

int dup2(int source, int descriptor) noexcept {
  if (running == nullptr || descriptor < 0 || descriptor > STDERR_FILENO)
    return MPIEMU_REAL(dup2)(own(source), descriptor);
  const int copy = dup(source);
  if (copy < 0) return copy;
  if (descriptor == STDIN_FILENO) {
    stdin = fdopen(copy, "r");
  } else {
    redirect(descriptor, copy);
  }
  return descriptor;
}

int close(int descriptor) {
  if (running == nullptr || descriptor < 0 || descriptor > STDERR_FILENO) return MPIEMU_REAL(close)(descriptor);
  if (descriptor == STDIN_FILENO) {
    stdin = null_stream();
  } else {
    redirect(descriptor, -1);
  }
  return 0;
}

int fclose(std::FILE* stream) {
  if (!is_shared(stream)) {
    if (__fpending(stream) > 0) publish();
    return MPIEMU_REAL(fclose)(stream);
  }
  return stream == null_stream() ? 0 : close(fileno(stream));
}

std::FILE* freopen(const char* path, const char* mode, std::FILE* stream) {
  used_file(mode[0] == 'r' ? mpiemu::FileUse::read : mpiemu::FileUse::written, path);
  return is_shared(stream) ? reopen(path, mode, stream) : MPIEMU_REAL(freopen)(path, mode, stream);
}

std::FILE* freopen64(const char* path, const char* mode, std::FILE* stream) { return freopen(path, mode, stream); }

int setvbuf(std::FILE* stream, char* buffer, int mode, std::size_t size) noexcept {
  return is_shared(stream) ? 0 : MPIEMU_REAL(setvbuf)(stream, buffer, mode, size);
}

void setbuf(std::FILE* stream, char* buffer) noexcept {
  setvbuf(stream, buffer, buffer == nullptr ? _IONBF : _IOFBF, BUFSIZ);
}

int chdir(const char* path) noexcept { return note_directory(MPIEMU_REAL(chdir)(path)); }
int fchdir(int descriptor) noexcept { return note_directory(MPIEMU_REAL(fchdir)(descriptor)); }
}
