"""A batch follows the true gradient. Updating after each row usually gets there sooner."""

import numpy as np

from tlu import TLURegressor

random = np.random.default_rng(0)
common = random.normal(size=(200, 1))
x = common + 0.2 * random.normal(size=(200, 2))  # two inputs that mostly move together
y = x @ [3, -2] + 0.1 * random.normal(size=200)

for batch in (1, "all"):
    fit = TLURegressor(batch=batch, epochs=10).fit(x, y)
    print(f"batch {batch}: R² is {fit.score(x, y):.2f} after 10 epochs")
