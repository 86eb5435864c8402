#pragma once

#include "targets/evidence/code_trace.h"

// Reads what a failing compiler has printed.
namespace tosafuzz::targets {

/// Sets `caught_by` and `report` if an assertion or a sanitizer has printed a report.
void read_report(std::string_view printed, CodeTrace& trace);

/// The frames of the last Python traceback in the text, with each file named by its folder and itself.
Frames python_frames(std::string_view printed);

}  // namespace tosafuzz::targets
