// Quicker forms of some of CXXRTL's parts. Declared in the design's namespace, they hide its own.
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

// CXXRTL extends a sign with a branch, which the processor cannot predict.
template <size_t N> CXXRTL_ALWAYS_INLINE uint64_t sign_extended(const value<N> &a) {
    if constexpr (N <= 32) return int32_t(a.data[0] << (32 - N)) >> (32 - N);
    else return int64_t(a.template get<uint64_t>() << (64 - N)) >> (64 - N);
}

#define SIGNED_CELL(name, OPERATOR)                                                  \
    template <size_t Y, size_t A, size_t B>                                          \
    CXXRTL_ALWAYS_INLINE value<Y> name(const value<A> &a, const value<B> &b) {       \
        if constexpr (std::max({Y, A, B}) <= 64) {                                   \
            uint64_t y = sign_extended(a) OPERATOR sign_extended(b);                 \
            return value<64>{uint32_t(y), uint32_t(y >> 32)}.trunc<Y>();             \
        } else {                                                                     \
            return cxxrtl_yosys::name<Y>(a, b);                                      \
        }                                                                            \
    }

SIGNED_CELL(add_ss, +)
SIGNED_CELL(sub_ss, -)
SIGNED_CELL(mul_ss, *)

}  // namespace cxxrtl_design
