# Type :RunCode and press y to run this file, or select some lines first.
# :help runcode is the manual, and :qa! leaves.
import math

primes = [n for n in range(2, 50) if all(n % d for d in range(2, math.isqrt(n) + 1))]
print("Primes below 50:", *primes)
print("Their sum:", sum(primes))
