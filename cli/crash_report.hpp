// Says which call a plug-in crashed in.
#pragma once

namespace primref::cli {

/// From now on, a crash within a plug-in's kernel ends the command with a message and
/// `Status::CouldNotRun`. Any other crash, or one in a forked worker, takes its usual course.
void report_plugin_crashes();

}  // namespace primref::cli
