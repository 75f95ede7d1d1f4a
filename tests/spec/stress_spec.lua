-- A short, seeded `make stress`.
local t = require("support")

for _, phase in ipairs(require("stress.phases")) do
  t.test(phase.name, function()
    local said, why = phase.run(1, 300)
    if not said then
      t.skip(why)
    end
  end)
end
