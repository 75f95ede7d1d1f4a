-- Type :RunCode and press y to run this file, or select some lines first.
-- :help runcode is the manual, and :qa! leaves.
local primes, sum = {}, 0
for n = 2, 49 do
  local divisor = 2
  while n % divisor ~= 0 do
    divisor = divisor + 1
  end
  if divisor == n then
    primes[#primes + 1], sum = n, sum + n
  end
end
print("Primes below 50: " .. table.concat(primes, " "))
print("Their sum: " .. sum)
