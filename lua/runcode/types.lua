---@meta
-- The shapes that pass between the engine, the API and the editor's windows.

---@alias runcode.Stream "stdout"|"stderr"
---@alias runcode.Caller "user"|"agent"
---@alias runcode.Kind "code"|"command"|"script"
---@alias runcode.DisplayName "scratch"|"terminal"|"inline"|"none"
---@alias runcode.Include "imports"|"definitions"|"all"
---@alias runcode.Role "selected"|"import"|"definition"|"work"|"value"|"scaffolding"
---@alias runcode.Verdict "allow"|"ask"|"danger"|"deny"

---Where in a buffer a piece of code comes from.
---@class runcode.Origin
---@field name string What errors call the buffer: its path, or a label when it has no file.
---@field path? string The buffer's file, absolute.
---@field line integer The buffer line of the code's first line, from 1.
---@field column? integer How many bytes of that line come before the code.
---@field context? string Text to take definitions from: the buffer, or a document's fences in this language.

---The other fields are in request_types.lua, which is generated.
---@class runcode.Request: runcode.RequestFields
---@field on_output? fun(stream: runcode.Stream, text: string)
---@field origin? runcode.Origin

---Consecutive lines of a plan's source.
---@class runcode.Part
---@field count integer
---@field line? integer The buffer line of the first. Scaffolding has none.
---@field role runcode.Role

---What planning found out.
---@class runcode.Report
---@field parts runcode.Part[]
---@field missing { name: string, lines: integer[], cause: "set"|"changed"|"parameter" }[]
---@field notes string[]
---@field runner? string The test runner.
---@field unsaved boolean That reads the saved file, which differs from the buffer.

---Exactly what will run.
---@class runcode.Plan
---@field caller runcode.Caller
---@field kind runcode.Kind
---@field language string
---@field code string The text as it was asked for, which is what an edit starts from.
---@field source string The text that runs, with any imports and scaffolding.
---@field argv string[]
---@field compile? string[]
---@field cwd string
---@field env table<string, string> The variables that the request adds.
---@field stdin? string|boolean
---@field timeout_ms integer 0 is none.
---@field sandbox boolean
---@field permissions? runcode.Permissions
---@field reason? string
---@field leaves_sandbox boolean The call should be sandboxed, and will not be.
---@field snapshot boolean
---@field session? string
---@field session_live boolean The session's interpreter is already running.
---@field kernel? string
---@field target? string
---@field connection? string[] The command that connects to the target.
---@field input_for? integer Set when `source` is input to be typed into that run.
---@field include runcode.Include
---@field report runcode.Report
---@field missing_sentences string[]
---@field inspection? "look"|"expression" Set if it inspects a session.
---@field batch? { count: integer } Set if it stands for several plans at one prompt.
---@field in_editor? runcode.EditorCode

---A plan's source, as the editor runs it in itself.
---@class runcode.EditorCode
---@field text string At its true lines.
---@field valued? string The same, changed to return its last expression.
---@field name string What its errors call it.

---@alias runcode.Tone "plain"|"muted"|"info"|"ok"|"warning"|"danger"

---One fact about a plan.
---@class runcode.Row
---@field label string
---@field value string One line or more.
---@field tone runcode.Tone
---@field position "first"|"above"|"above_if_room"|"below"

---What stands beside consecutive lines of a plan's code.
---@class runcode.Margin
---@field count integer
---@field line? integer The number of the first. Scaffolding has none.
---@field mark string
---@field tone runcode.Tone
---@field is_added boolean The lines were not asked for.

---A plan in words, with its hidden characters spelled out.
---@class runcode.Description
---@field title string
---@field tone runcode.Tone
---@field rows runcode.Row[]
---@field code string
---@field margins runcode.Margin[]

---@class runcode.Prompt
---@field id integer The run's id.
---@field plan runcode.Plan
---@field verdict "ask"|"danger"
---@field reasons string[] Why it is dangerous.
---@field can_sandbox boolean
---@field can_include boolean
---@field can_repeat boolean Whether "always" would spare a later prompt.
---@field leading_words? string[][] What "remember" would allow.
---@field program_words? string[][] What "remember_program" would.
---@field is_detailed? boolean The person has asked to see the whole commands.
---@field host? string The plan is running, and waits to reach this.

---@class runcode.Permissions
---@field hosts? string[]
---@field write? string[]
---@field unsandboxed? boolean

--- What the person has allowed for good.
---@class runcode.Grant
---@field root string
---@field caller runcode.Caller
---@field words string[]
---@field permissions? runcode.Permissions
---@field sandbox_off? boolean

---`edit`, `sandbox`, `include_work` and `values` send the request through the gate again, which may bring a new prompt.
---@class runcode.Answer
---@field answer "run"|"always"|"refuse"|"nobody"|"sandbox"|"edit"|"include_work"|"values"|"remember"|"remember_program"|"refuse_with"
---@field reason? string For `refuse_with`.
---@field values? table<string, string>
---@field code? string The new text, for `edit`.

---@class runcode.Diagnostic
---@field line integer A line of the origin, from 1.
---@field column? integer From 1.
---@field message string
---@field severity "error"|"warning"|"note"

---@class runcode.Result
---@field id integer
---@field status "ok"|"failed"|"timeout"|"cancelled"|"denied"|"dry_run"
---@field exit_code? integer
---@field signal? string
---@field duration_ms? number
---@field stdout string
---@field stderr string
---@field message? string
---@field truncated boolean
---@field log_path? string
---@field verdict? runcode.Verdict
---@field reasons? string[]
---@field plan? runcode.Plan For a dry run.
---@field edited? string What ran, when the person changed it at the prompt.
---@field value? string
---@field value_is_printed? boolean The output shows the value already.
---@field images? string[]
---@field diagnostics? runcode.Diagnostic[]
---@field missing? { name: string, line: integer }[]
---@field unsaved? boolean Nothing ran, as the test runner reads the saved file.
---@field warnings? string[] Things to tell the person whatever the status.
---@field steps? runcode.Result[]
---@field statement? string For a step, its text.
---@field changed_files? string[]
---@field variables? runcode.Variable[]
---@field table? runcode.TablePage
---@field inspected? runcode.Inspected
---@field trace? runcode.TracedLine[]
---@field locals? runcode.Variable[] Those of the frame that failed.

---What to look at in a session. See `:help runcode.inspect()`.
---@class runcode.Inspect: runcode.Session
---@field path? string[]
---@field expression? string
---@field kept? boolean
---@field show? "parts"|"members"
---@field offset? integer
---@field limit? integer
---@field first_column? integer
---@field sort? string
---@field descending? boolean
---@field filter? string
---@field confirm? boolean
---@field timeout_ms? integer

---@class runcode.TracedLine
---@field line integer
---@field text string Its first values, or nothing.
---@field count integer How often it ran.
---@field values? string[] The same values, less shortened.
---@field last? integer The last line of its statement, if that is another.
---@field at_least? true It may have run more often.

---@class runcode.Variable
---@field name string
---@field type string
---@field size? string
---@field preview string
---@field shape? "parts"|"table" Set if it can be opened.

---@class runcode.TablePage
---@field columns string[]
---@field types string[]
---@field rows string[][]
---@field labels string[]
---@field total integer
---@field total_columns integer

---@class runcode.Inspected
---@field type string
---@field size? string
---@field preview string
---@field doc? string
---@field total integer

---Consecutive finished lines of one stream.
---@class runcode.Block
---@field stream runcode.Stream
---@field lines string[]
---@field colours? table<integer, runcode.StyledPart[]> By the line's index.

---What a line-based display has not shown yet.
---@class runcode.Frame
---@field skipped integer Bytes dropped before `blocks`, because output came faster than it can be shown.
---@field blocks runcode.Block[]
---@field partial runcode.Block[] The unfinished line of each stream. It replaces the previous frame's.
---@field replaces? boolean It takes the place of all earlier frames.

---@class runcode.Display
---@field pane? runcode.Pane The pane of the split that has its output.
---@field start? fun(self: runcode.Display) Its code has begun.
---@field frame? fun(self: runcode.Display, frame: runcode.Frame) May follow `finish`, for what a run left behind.
---@field bytes? fun(self: runcode.Display, data: string) Raw output, for the terminal display.
---@field finish fun(self: runcode.Display, result: runcode.Result)

---A row of `:RunCode list`.
---@class runcode.Activity
---@field id integer
---@field state "asking"|"queued"|"running"|"left_behind"|"session"
---@field caller runcode.Caller
---@field language string
---@field title string The first line of the code, or a session's name.
---@field pid? integer
---@field elapsed_ms integer
---@field target? string The machine that a session is on.
