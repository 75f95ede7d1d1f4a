# Runs the file that the first argument names as if it were the second, with the other arguments.
$runcodeErrors = $null
$runcodeScript = [System.Management.Automation.Language.Parser]::ParseInput(
    [System.IO.File]::ReadAllText($args[0]), $args[1], [ref]$null, [ref]$runcodeErrors)
if ($runcodeErrors) {
    foreach ($problem in $runcodeErrors) {
        $place = $problem.Extent
        [Console]::Error.WriteLine("$($args[0]):$($place.StartLineNumber):$($place.StartColumnNumber): $($problem.Message)")
    }
    exit 1
}
[Console]::OutputEncoding = [System.Text.UTF8Encoding]::new($false)
if ([Console]::IsErrorRedirected -and $PSStyle) { $PSStyle.OutputRendering = 'PlainText' }
$null, $null, $runcodeArguments = $args
$runcodeArguments = @(if ($args.Count -gt 2) { $runcodeArguments })
& $runcodeScript.GetScriptBlock() @runcodeArguments
