# Runs a file as if it were another, with the remaining arguments.
# It has few kinds of statement, as PowerShell takes milliseconds over the first of each.
# `param` would take an argument such as `--` for the name of a parameter.
$__file = $args[0]
$__arguments = $args[2..$args.Count]
$__errors = $null
$__script = [System.Management.Automation.Language.Parser]::ParseInput(
    [System.IO.File]::ReadAllText($__file), $args[1], [ref]$null, [ref]$__errors)
foreach ($problem in $__errors) {
    $place = $problem.Extent
    [Console]::Error.WriteLine("${__file}:$($place.StartLineNumber):$($place.StartColumnNumber): $($problem.Message)")
    exit 1
}
# PowerShell heeds `#Requires` only in a file, so those lines get one of their own.
if ($__script.ScriptRequirements) {
    $__requirements = "$PSScriptRoot/requirements.ps1"
    @(Get-Content -LiteralPath $__file) -match '^\s*#requires\s' | Set-Content -LiteralPath $__requirements
    try { & $__requirements } catch { [Console]::Error.WriteLine($_.Exception.Message); exit 1 }
}
if ($IsWindows) { [Console]::OutputEncoding = [System.Text.UTF8Encoding]::new($false) }
& $__script.GetScriptBlock() @__arguments
# Such as for an argument that doesn't fit its parameter.
if (-not $?) { exit 1 }
