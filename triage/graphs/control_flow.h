#pragma once

#include "triage/graphs/draft.h"

// Edits of COND_IF and WHILE_LOOP, at any depth. A result may be invalid or unpredictable, and its values are stale.
namespace tosafuzz::triage {

/// The drafts that are one step plainer, the boldest first. A step puts a branch or one turn of a loop in the place of
/// its operator, drops a value that is handed to subgraphs, skips an operator within one, or drops an idle variable.
std::vector<Draft> plainer_control_flow(const Draft& draft);

/// Gives every axis of the size `from` the size `to`, in the subgraphs too.
Draft with_size(Draft draft, int64_t from, int64_t to);

}  // namespace tosafuzz::triage
