// Opening files, and their views and positions.
#include <unistd.h>

#include "mpi/api.h"
#include "mpi/entry.hpp"
#include "mpi/file.hpp"

namespace mpiemu::mpi::api {
namespace {

Labelled& file_or_default(Rank& self, MPI_File file) {
  return file == MPI_FILE_NULL ? self.extras().no_file : self.file(file);
}

Representation representation_named(Rank& self, const std::string& name) {
  if (name == "native" || name == "NATIVE") return {};
  if (name == "external32" || name == "EXTERNAL32" || name == "internal" || name == "INTERNAL") return external32;
  const auto found = self.extras().representations.find(name);
  if (found == self.extras().representations.end())
    throw MpiError(MPI_ERR_UNSUPPORTED_DATAREP, "there is no representation '{}'", name);
  return found->second;
}

void add_representation(Rank& self, const char* name, const Representation& form) {
  if (form.extent == nullptr) throw MpiError(MPI_ERR_ARG, "the extent function is null");
  if (!self.extras().representations.emplace(&out(name), form).second)
    throw MpiError(MPI_ERR_DUP_DATAREP, "the representation '{}' exists already", name);
}

// Rank 0 acts once all have come, and none goes on before it has.
template <typename Act>
void once(Rank& self, const File& file, Act act) {
  file.synchronize();
  if (self.comm(file.comm)->rank == 0) act();
  file.synchronize();
}

Count sought(const File& file, Count offset, int whence, Count current) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    throw MpiError(MPI_ERR_ARG, "{} is nothing to seek from", whence);
  const Count from =
      whence == MPI_SEEK_END ? file.view.position_at(file.size()) : (whence == MPI_SEEK_CUR ? current : 0);
  return not_negative(from + offset, "the new position", MPI_ERR_ARG);
}

}  // namespace

void File_open(Rank& self, MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* handle) {
  out(handle) = MPI_FILE_NULL;
  const auto file = std::make_shared<File>(self, comm, host_path(&out(name)), mode);
  file->errhandler = self.extras().no_file.errhandler;
  file->hints = {{"filename", name}, {"access_style", "random"}, {"collective_buffering", "false"}};
  adopt_hints(file->hints, self.info(info));
  file->handle = self.extras().files.add(file);
  *handle = File_f2c(self, file->handle);
}

void File_close(Rank& self, MPI_File* handle) {
  int number = file_number(out(handle));
  const std::shared_ptr<File> file = self.extras().files.take(number);
  *handle = MPI_FILE_NULL;
  file->close();
}

void File_delete(Rank&, const char* name, MPI_Info) {
  if (unlink(host_path(&out(name)).c_str()) != 0) throw file_error(errno, "delete", name);
}

MPI_File File_f2c(Rank&, MPI_Fint number) { return reinterpret_cast<MPI_File>(static_cast<std::intptr_t>(number)); }
MPI_Fint File_c2f(Rank&, MPI_File file) { return file_number(file); }

void File_set_size(Rank& self, MPI_File handle, MPI_Offset size) {
  const File& file = self.file(handle);
  not_negative(size, "the size", MPI_ERR_ARG);
  once(self, file, [&] { file.resize(size); });
}

void File_preallocate(Rank& self, MPI_File handle, MPI_Offset size) {
  const File& file = self.file(handle);
  not_negative(size, "the size", MPI_ERR_ARG);
  once(self, file, [&] { file.resize(std::max(size, file.size())); });
}

void File_get_size(Rank& self, MPI_File file, MPI_Offset* size) { out(size) = self.file(file).size(); }
void File_get_group(Rank& self, MPI_File file, MPI_Group* group) { Comm_group(self, self.file(file).comm, group); }
void File_get_amode(Rank& self, MPI_File file, int* mode) { out(mode) = self.file(file).mode; }
void File_set_info(Rank& self, MPI_File file, MPI_Info info) { adopt_hints(self.file(file).hints, self.info(info)); }
void File_get_info(Rank& self, MPI_File file, MPI_Info* info) { out(info) = self.add_info(self.file(file).hints); }

// Ranks run one at a time, so every access is atomic and at once visible.
void File_set_atomicity(Rank& self, MPI_File file, int flag) {
  self.file(file).is_atomic = flag != 0;
  File_sync(self, file);
}

void File_get_atomicity(Rank& self, MPI_File file, int* flag) { out(flag) = self.file(file).is_atomic ? 1 : 0; }
void File_sync(Rank& self, MPI_File file) { self.file(file).synchronize(); }

void File_set_view(Rank& self, MPI_File handle, MPI_Offset start, MPI_Datatype item, MPI_Datatype pattern,
                   const char* name, MPI_Info info) {
  File& file = self.file(handle);
  if (start == MPI_DISPLACEMENT_CURRENT) {
    file.synchronize();
    File_get_byte_offset(self, handle, file.move_shared(0), &start);
  }
  View view(start, self.type(item), self.type(pattern), &out(name), representation_named(self, &out(name)));
  if ((file.mode & MPI_MODE_RDONLY) == 0 && view.overlaps_itself())
    throw MpiError(MPI_ERR_IO, "a view for writing may not overlap itself");
  file.view = std::move(view);
  file.position = 0;
  adopt_hints(file.hints, self.info(info));
  once(self, file, [&] { file.set_shared(0); });
}

void File_get_view(Rank& self, MPI_File file, MPI_Offset* start, MPI_Datatype* item, MPI_Datatype* pattern,
                   char* name) {
  const View& view = self.file(file).view;
  out(start) = view.displacement;
  out(item) = self.handle_for(view.elementary);
  out(pattern) = self.handle_for(view.filetype);
  copy_text(view.representation_name, name, MPI_MAX_DATAREP_STRING, nullptr);
}

void File_get_type_extent(Rank& self, MPI_File file, MPI_Datatype handle, MPI_Aint* extent) {
  const Datatype& type = *self.type(handle);
  const Bytes size = self.file(file).view.representation.size_of(type);
  out(extent) = size == type.size ? type.extent() : type.extent() * size / type.size;
}

void Register_datarep(Rank& self, const char* name, MPI_Datarep_conversion_function* reader,
                      MPI_Datarep_conversion_function* writer, MPI_Datarep_extent_function* extent, void* state) {
  add_representation(self, name, {false, reader, writer, extent, state});
}

void Register_datarep_c(Rank& self, const char* name, MPI_Datarep_conversion_function_c* reader,
                        MPI_Datarep_conversion_function_c* writer, MPI_Datarep_extent_function* extent, void* state) {
  add_representation(self, name, {false, reader, writer, extent, state});
}

void File_seek(Rank& self, MPI_File handle, MPI_Offset offset, int whence) {
  File& file = self.file(handle);
  file.position = sought(file, offset, whence, file.position);
}

void File_seek_shared(Rank& self, MPI_File handle, MPI_Offset offset, int whence) {
  File& file = self.file(handle);
  once(self, file, [&] { file.set_shared(sought(file, offset, whence, file.move_shared(0))); });
}

void File_get_position(Rank& self, MPI_File file, MPI_Offset* position) { out(position) = self.file(file).position; }
void File_get_position_shared(Rank& self, MPI_File file, MPI_Offset* position) {
  out(position) = self.file(file).move_shared(0);
}

void File_get_byte_offset(Rank& self, MPI_File file, MPI_Offset position, MPI_Offset* offset) {
  const View& view = self.file(file).view;
  const std::vector<port::Segment> runs = view.runs(not_negative(position, "the offset", MPI_ERR_ARG), 1);
  out(offset) = runs.empty() ? view.displacement : runs[0].offset;
}

void File_set_errhandler(Rank& self, MPI_File file, MPI_Errhandler handler) {
  file_or_default(self, file).errhandler = self.errhandler(handler);
}
void File_get_errhandler(Rank& self, MPI_File file, MPI_Errhandler* handler) {
  out(handler) = file_or_default(self, file).errhandler;
}
void File_call_errhandler(Rank& self, MPI_File file, int code) {
  call_error_handler(self, file_or_default(self, file), code);
}

// A file's handler finds its handle in a word of that width, so one kind of function serves all objects.
void File_create_errhandler(Rank& self, MPI_File_errhandler_function* function, MPI_Errhandler* handler) {
  Comm_create_errhandler(self, reinterpret_cast<MPI_Comm_errhandler_function*>(reinterpret_cast<void (*)()>(function)),
                         handler);
}

}  // namespace mpiemu::mpi::api
