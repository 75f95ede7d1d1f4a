# Runs a file as if it were another, with the remaining arguments.
# It has few kinds of statement, as PowerShell takes milliseconds over the first of each.
param($__file, $__itself)
$__errors = $null
$__script = [System.Management.Automation.Language.Parser]::ParseInput(
    [System.IO.File]::ReadAllText($__file), $__itself, [ref]$null, [ref]$__errors)
foreach ($problem in $__errors) {
    $place = $problem.Extent
    [Console]::Error.WriteLine("${__file}:$($place.StartLineNumber):$($place.StartColumnNumber): $($problem.Message)")
    exit 1
}
if ($IsWindows) { [Console]::OutputEncoding = [System.Text.UTF8Encoding]::new($false) }
& $__script.GetScriptBlock() @args
