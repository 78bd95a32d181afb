#include "data/columns/context_columns.h"

#include <string>

#include "data/columns/name_mapping.h"

namespace comity::data {

PostContext ContextColumns::read_context(const RowBatch& rows, std::size_t row) const {
  PostContext context;
  if (language) context.language = rows.get_cell(row, *language);
  if (community) context.community = rows.get_cell(row, *community);
  return context;
}

ContextColumns find_context_columns(const TableReader& table, const DataOptions& options) {
  const NameMapping mapping(options.map);
  const auto find_column = [&](const std::string& requested, const std::string& name) {
    if (requested.empty()) return mapping.find_column(table, name);
    return std::optional(mapping.require_column(table, requested, "--" + name + "-column"));
  };
  return {.language = find_column(options.language_column, "language"),
          .community = find_column(options.community_column, "community")};
}

}  // namespace comity::data
