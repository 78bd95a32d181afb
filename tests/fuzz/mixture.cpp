// Fuzzes a mixture file and its sources, a.csv and b.jsonl.

#include "data/mixture/mixture.h"

#include <filesystem>
#include <string>
#include <utility>

#include "fuzz/file_bundle.h"
#include "fuzz/target.h"

void comity::fuzzing::try_input(std::string_view input) {
  FileBundle bundle = unpack_bundle(input);
  for (const char* name : {"a.csv", "b.jsonl"}) write_temporary_file(name, bundle[name]);
  const std::filesystem::path file = write_temporary_file("mixture.toml", bundle["mixture"]);
  data::MixtureSpec spec = data::read_mixture_spec({.file = file});
  // A mutated path may name any file of the machine.
  for (const std::string& path : data::list_mixture_paths(spec)) {
    if (std::filesystem::path(path).parent_path() != file.parent_path()) return;
  }
  const data::Mixture mixture = data::load_mixture(std::move(spec), {});
  for (const data::SourceCounts& counts : mixture.counts) {
    check(counts.read == counts.filtered + counts.unlabelled + counts.aggregated + counts.excluded +
                             counts.duplicates + counts.unsampled + counts.train + counts.dev +
                             counts.test,
          "Each row of a source is counted once.");
  }
}
