#include "base/format_instantiation.h"

#ifdef COMITY_INSTANTIATES_FORMAT
// libstdc++ exports a copy too, but it is compiled as C++20 and rejects the "{:?}" specifier.
template std::__format::_Sink_iter<char> std::__format::__do_vformat_to<char, 1>(_Sink_iter<char>,
                                                                                 string_view,
                                                                                 format_context&);
#endif
