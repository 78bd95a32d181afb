#include "library_call.h"

#include <chrono>
#include <exception>
#include <stop_token>
#include <string_view>
#include <thread>

#include "comity/hardware.h"
#include "conversions.h"
#include "model/cancellation.h"

namespace comity::python {
namespace {

/// Restores the calling thread's setting, which PyTorch may share.
class ThreadCountScope {
 public:
  explicit ThreadCountScope(int thread_count)
      : previous_count_(thread_count > 0 ? get_thread_count() : 0) {
    if (thread_count > 0) set_thread_count(thread_count);
  }
  ThreadCountScope(const ThreadCountScope&) = delete;
  ThreadCountScope& operator=(const ThreadCountScope&) = delete;
  ~ThreadCountScope() {
    if (previous_count_ > 0) set_thread_count(previous_count_);
  }

 private:
  int previous_count_;
};

/// Calls Python from a thread that has released the GIL.
class PythonCallbacks {
 public:
  explicit PythonCallbacks(nanobind::handle listener) : listener_(listener) {}

  Reporter make_reporter() {
    return {.note = [this](std::string_view text) { send_message("note", text); },
            .warn = [this](std::string_view text) { send_message("warn", text); },
            .progress = [this](const Progress& progress) { send_progress(progress); },
            .stop_token = stop_source_.get_token()};
  }

  /// Any thread may call it, but only the constructing one can run signal handlers.
  void throw_if_interrupted() {
    if (std::this_thread::get_id() == calling_thread_ && restart_if_elapsed(last_signal_check_))
      run_with_gil([] {});
    if (stop_source_.stop_requested()) throw Cancelled();
  }

  void rethrow_python_exception() const {
    if (python_exception_) std::rethrow_exception(python_exception_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Acquiring the GIL can take 5 ms when other Python threads run.
  static bool restart_if_elapsed(Clock::time_point& start_time) {
    const auto now = Clock::now();
    if (now - start_time < std::chrono::milliseconds(100)) return false;
    start_time = now;
    return true;
  }

  void run_with_gil(const std::function<void()>& callback) {
    if (python_exception_) return;
    const nanobind::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
      callback();
    } catch (const nanobind::python_error&) {
      python_exception_ = std::current_exception();
      stop_source_.request_stop();
    }
  }

  void send_message(const char* method, std::string_view text) {
    run_with_gil([&] { listener_.attr(method)(to_python_string(text)); });
  }

  void send_progress(const Progress& progress) {
    const bool is_last = has_sent_progress_ && progress.completed == progress.total;
    if (!restart_if_elapsed(last_progress_) && !is_last) return;
    has_sent_progress_ = !is_last;
    run_with_gil([&] {
      listener_.attr("report_progress")(to_python_string(progress.activity),
                                        to_python_string(progress.unit), progress.completed,
                                        progress.total, to_python_string(progress.detail));
    });
  }

  nanobind::handle listener_;
  std::thread::id calling_thread_ = std::this_thread::get_id();
  std::stop_source stop_source_;
  std::exception_ptr python_exception_;
  Clock::time_point last_signal_check_ = Clock::now();
  Clock::time_point last_progress_ = last_signal_check_;
  bool has_sent_progress_ = false;
};

}  // namespace

void call_library(nanobind::handle listener, int thread_count,
                  const std::function<void(const Reporter&)>& body) {
  PythonCallbacks callbacks(listener);
  try {
    const nanobind::gil_scoped_release released_gil;
    const ThreadCountScope thread_count_scope(thread_count);
    const model::CancellationScope cancellation([&] { callbacks.throw_if_interrupted(); });
    body(callbacks.make_reporter());
  } catch (...) {
    callbacks.rethrow_python_exception();
    throw;
  }
  callbacks.rethrow_python_exception();
}

}  // namespace comity::python
