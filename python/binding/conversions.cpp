#include "conversions.h"

#include <cmath>
#include <iterator>

namespace comity::python {

namespace nb = nanobind;

nb::str to_python_string(std::string_view text) {
  PyObject* result =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

std::vector<std::string> to_utf8_strings(const nb::list& values, std::string_view parameter_name) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const nb::handle value : values) {
    if (nb::isinstance<nb::str>(value)) {
      // PyUnicode_AsUTF8AndSize would keep a second copy of the text in the caller's object.
      const auto bytes =
          nb::steal<nb::bytes>(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "replace"));
      if (!bytes.is_valid()) throw nb::python_error();
      texts.emplace_back(bytes.c_str(), bytes.size());
    } else if (value.is_none() ||
               (nb::isinstance<nb::float_>(value) && std::isnan(PyFloat_AsDouble(value.ptr())))) {
      texts.emplace_back();
    } else {
      nb::raise_type_error("%s[%zu] has the type %s; expected str or None.",
                           std::string(parameter_name).c_str(), texts.size(),
                           nb::inst_name(value).c_str());
    }
  }
  return texts;
}

}  // namespace comity::python
