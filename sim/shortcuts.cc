// CXXRTL's registers and memories, less some bookkeeping.
// Declared in the design's namespace, they hide its own.
#include <cxxrtl/cxxrtl.h>

namespace cxxrtl_design {

using cxxrtl::value;

// Only a design that takes several passes to settle needs to know which registers changed.
#ifdef SETTLES_IN_ONE_PASS
template <size_t N> struct wire : cxxrtl::wire<N> {
    using cxxrtl::wire<N>::wire;

    template <class Observer> CXXRTL_ALWAYS_INLINE bool commit(Observer &) {
        this->curr = this->next;
        return false;
    }
};
#endif

// CXXRTL queues a write on every clock, even when the port is not enabled.
template <size_t N> struct memory : cxxrtl::memory<N> {
    using cxxrtl::memory<N>::memory;

    CXXRTL_ALWAYS_INLINE void update(size_t index, value<N> word, value<N> mask, int priority) {
        if (mask) enqueue(index, word, mask, priority);
    }

    template <class Observer> CXXRTL_ALWAYS_INLINE bool commit(Observer &observer) {
        return !this->write_queue.empty() && cxxrtl::memory<N>::commit(observer);
    }

    [[gnu::noinline]]
    void enqueue(size_t index, value<N> word, value<N> mask, int priority) {
        cxxrtl::memory<N>::update(index, word, mask, priority);
    }
};

}  // namespace cxxrtl_design
