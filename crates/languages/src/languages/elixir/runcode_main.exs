# Runs the fragment in this folder as a script.
[_name, source, itself | _] = __DIR__ |> Path.join("runcode_job") |> File.read!() |> String.split("\x1F")
Code.compile_string(File.read!(source), itself)
