#pragma once

#include <functional>
#include <vector>

#include "comity/labels.h"
#include "comity/reporter.h"
#include "data/labelled/label_column.h"
#include "data/labelled/tiers.h"

namespace comity::training {

/// Lets corrections of only one class update a model. Each top tier that lacks a harmful or a
/// benign label gets the labels of the initial model's task. `columns` is unchanged unless the
/// model then has all their tasks and labels, since a new task cannot be learned from one class.
/// `get_model_scheme` is called at most once, and only if there is such a tier.
void complete_one_class_columns(std::vector<data::LabelColumn>& columns,
                                const std::vector<data::Tiers>& groups,
                                const std::function<LabelScheme()>& get_model_scheme,
                                const Reporter& reporter);

}  // namespace comity::training
