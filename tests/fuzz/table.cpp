// A file of posts, whose format, dialect, header and columns are all to be found. The entry
// "records" is the value of --records.

#include "data/posts.h"
#include "fuzz/file_bundle.h"
#include "fuzz/target.h"

void comity::fuzzing::try_input(std::string_view input) {
  FileBundle bundle = unpack_bundle(input);
  const DataOptions options{.records = bundle["records"]};
  bundle.erase("records");
  for (const auto& [name, bytes] : bundle) {
    if (name.size() > 20 || name.contains('/')) continue;
    const std::filesystem::path file = write_temporary_file("posts" + name, bytes);
    // The mode that throws at a bad row is last, so that both modes run.
    for (const bool keeps_bad_rows : {true, false}) {
      data::PostReader reader(file, options, {}, {}, keeps_bad_rows);
      for (data::PostBatch posts = reader.read_batch(); !posts.texts.empty();
           posts = reader.read_batch()) {
        check(posts.ids.size() == posts.texts.size(), "Each post has an id.");
        check(posts.errors.empty() || posts.errors.rbegin()->first < posts.ids.size(),
              "Each error belongs to a row.");
      }
    }
  }
}
