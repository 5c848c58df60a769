"""An LMS equalizer. A line's echoes smear each bit into the next, and a window of 8 undoes that."""

import numpy as np

from tlu import TLURegressor

ECHOES = [1, 0.7, 0.4]
DELAY = 1  # samples that the equalizer waits before it names a bit

random = np.random.default_rng(0)
sent = random.choice([-1, 1], 2000)
received = np.convolve(sent, ECHOES)[: len(sent)] + random.normal(0, 0.1, len(sent))
samples, wanted = received[:, None], np.roll(sent, DELAY)

# The first bits are a preamble that both ends know. The core learns from it in one pass.
equalizer = TLURegressor(window=8, epochs=1, shuffle=False).fit(samples[:500], wanted[:500])
equalized = equalizer.predict(samples)

print(f"as received: {np.mean(np.sign(received) != sent):.1%} of the bits are wrong")
print(f"equalized:   {np.mean(np.sign(equalized[500:]) != wanted[500:]):.1%}")
print("taps, the newest sample first:", equalizer.coef_.round(2))
