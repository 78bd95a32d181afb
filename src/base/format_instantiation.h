#pragma once

#include <format>
#include <string_view>

// In C++23 mode, libstdc++ compiles the formatter of every standard type into each translation unit
// that calls std::format. These declarations suppress that; format_instantiation.cpp has the only
// copy. They name an internal function, so they apply only to the release that is known to have it.
#if _GLIBCXX_RELEASE == 16 && !defined(__clang__)
#define COMITY_INSTANTIATES_FORMAT

extern template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>(
    _Sink_iter<char>, string_view, format_context&);

// Only unused inline functions of <format> call this one.
extern template std::__format::_Sink_iter<wchar_t> std::__format::__do_vformat_to<wchar_t, 1>(
    _Sink_iter<wchar_t>, wstring_view, wformat_context&);
#endif
