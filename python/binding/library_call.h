#pragma once

#include <functional>

#include <nanobind/nanobind.h>

#include "comity/reporter.h"

namespace comity::python {

/// Runs `body` without the GIL, on `thread_count` threads, or on OpenMP's default number if it is
/// 0.
///
/// Messages go to the methods `note`, `warn` and `report_progress` of `listener`. Progress is
/// passed on, and Python's signal handlers run, ten times per second. An exception from either,
/// such as `KeyboardInterrupt`, cancels `body` and is rethrown.
void call_library(nanobind::handle listener, int thread_count,
                  const std::function<void(const Reporter&)>& body);

}  // namespace comity::python
