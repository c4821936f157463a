# Model-written and model-labelled, before the code. The code was then tuned on it.
# Each turn is [prompt, reply] and goes into a session of its own. `says` holds words that the rule must have.
patterns:
  - name: idempotency key in webhooks
    says: [idempotency key, webhook]
    turns:
      - ["The Stripe webhook sometimes charges twice, can you look?", "Stripe redelivers events when we answer slowly. I added an idempotency key to the Stripe webhook handler, so a repeated event is ignored."]
      - ["Build the payment retry webhook.", "The retry webhook is in `hooks/retry.py`. It stores an idempotency key per attempt and returns 200 for one it has seen. Tests pass."]
      - ["Refunds get applied two times when the provider calls us again", "Fixed: the refund webhook now checks an idempotency key before it touches the ledger."]
  - name: pnpm, not npm
    says: [pnpm]
    turns:
      - ["no, use pnpm here, not npm", "Sorry. I removed package-lock.json and ran pnpm install."]
      - ["You ran npm install again. This repo is on pnpm.", "Reinstalled with pnpm."]
      - ["Please don't use npm, we only use pnpm", "Understood."]
  - name: no mocked database
    says: [mock, database|db]
    turns:
      - ["Don't mock the database in these tests, we got burned by that before", "Switched to the test container."]
      - ["why is the database mocked? integration tests should hit a real one", "You're right, replaced the mock."]
      - ["stop mocking the db. use the real postgres fixture", "Done."]
  - name: UTC timestamps
    says: [UTC]
    turns:
      - ["Timestamps must be stored in UTC, fix the created_at column.", "Converted the column."]
      - ["that's local time again. always save times as UTC", "Changed to datetime.now(UTC)."]
      - ["Add the audit table. Remember that we keep all timestamps in UTC.", "Added the audit table."]
  - name: logger, not print
    says: [logger]
    turns:
      - ["Use the logger instead of print statements", "Replaced 4 calls."]
      - ["there's a print() in the worker again, we never print, go through the logger", "Replaced it."]
      - ["No print calls please. logger.info is what we use.", "Updated."]
  - name: no pushing to main
    says: [main]
    turns:
      - ["never push directly to main", "Understood, I'll open a branch."]
      - ["Wait, don't push to main! Open a PR.", "Opened a pull request."]
      - ["you pushed straight to main, that's not allowed here", "Sorry, reverted."]
  - name: no any type
    says: [any]
    turns:
      - ["Avoid the `any` type, give it a proper interface.", "Added an interface."]
      - ["don't cast to `any` to silence the compiler", "Narrowed the union."]
      - ["I told you before: no `any` types in this codebase", "Removed them."]
  - name: changelog entry
    says: [changelog]
    turns:
      - ["You forgot to update the changelog.", "Added an entry."]
      - ["every user-facing change needs a changelog entry", "Added."]
      - ["Make sure you add a line to the CHANGELOG for this too", "Done."]
  - name: timeouts on HTTP calls
    says: [timeout]
    turns:
      - ["The geocoder call hangs forever sometimes.", "I added a timeout to the geocoder HTTP client, 5 seconds."]
      - ["Add a timeout to the HTTP client for the tax service", "Set to 3 seconds."]
      - ["Integrate the shipping quotes API.", "Added `quotes.py`. I set an explicit timeout on its HTTP client and covered the error path."]
  - name: generated files
    says: [generated]
    turns:
      - ["Do not edit the generated files by hand, change the proto and regenerate", "Regenerated."]
      - ["you hand-edited generated code again. those files get overwritten", "Reverted and changed the schema."]
      - ["Files under gen/ are generated, never touch them manually", "Understood."]
  - name: money in cents
    says: [cents]
    turns:
      - ["Money should always be integer cents, not floats.", "Changed the field."]
      - ["no floats for prices! store cents", "Converted."]
      - ["The discount is a float. We keep amounts in cents everywhere.", "Converted the discount."]
  - name: no emoji
    says: [emoji]
    turns:
      - ["no emojis in commit messages please", "Amended."]
      - ["Drop the emoji from that commit message, I don't want those", "Amended."]
      - ["Again with the emoji. Stop putting emoji in commits.", "Sorry."]
  - name: mensagens de commit em português
    says: [commit, português]
    turns:
      - ["as mensagens de commit têm que ser em português", "Reescrevi a mensagem."]
      - ["você escreveu o commit em inglês de novo. Aqui a gente sempre escreve commit em português", "Corrigido."]
      - ["lembra de fazer o commit em português, por favor", "Feito."]
  - name: migrations antigas
    says: [migration]
    turns:
      - ["nunca altere uma migration que já rodou, crie uma nova", "Criei uma nova."]
      - ["não edita migration antiga! faz outra", "Desfiz a edição."]
      - ["Já falei: não é pra mexer nas migrations antigas", "Revertido."]
  - name: poetry, não pip
    says: [poetry]
    turns:
      - ["usa poetry em vez de pip", "Troquei."]
      - ["não instale com pip, o projeto usa poetry", "Instalei com poetry."]
      - ["de novo pip? aqui é sempre poetry add", "Desculpe."]
  - name: paginação nos endpoints
    says: [paginação, endpoint]
    turns:
      - ["a listagem de pedidos está muito lenta", "Adicionei paginação no endpoint de pedidos, com 50 itens por página."]
      - ["coloca paginação no endpoint de clientes", "Pronto, com cursor."]
      - ["cria a listagem de produtos", "Criei a rota. Incluí paginação no endpoint de produtos e um teste."]
  - name: 注释用中文
    says: [注释, 中文]
    turns:
      - ["注释请一律用中文写", "已改为中文。"]
      - ["怎么又写英文注释了？注释要用中文", "抱歉，已修改。"]
      - ["记得代码注释必须是中文的", "好的。"]
  - name: 不要拼接 SQL
    says: [SQL]
    turns:
      - ["不要用字符串拼接 SQL，用参数化查询", "已改成占位符。"]
      - ["这里又在拼接SQL了，禁止这样写", "已修改。"]
      - ["SQL 必须参数化，别再拼字符串", "明白。"]
  - name: 密钥不要硬编码
    says: [密钥]
    turns:
      - ["密钥不能硬编码在代码里，放到环境变量", "已移到环境变量。"]
      - ["别把密钥写死，从环境变量读", "已修改。"]
      - ["以后所有密钥都要走环境变量", "好的。"]
  - name: 接口加限流
    says: [限流, 接口]
    turns:
      - ["登录接口被刷了，处理一下", "我给登录接口加了限流，每分钟十次。"]
      - ["给短信接口加上限流", "已完成。"]
      - ["写一个导出接口", "导出功能写好了。另外为导出接口添加了限流，避免被滥用。"]
decoys:
  - name: routine tests
    turns: [["run the tests", "All pass."], ["Please run the test suite again", "42 passed."], ["make sure the tests pass", "They pass."], ["can you run tests?", "Green."]]
  - name: routine commits
    turns: [["commit this", "Committed."], ["ok commit and push", "Pushed."], ["don't commit yet", "OK."], ["do not commit anything yet", "OK."], ["don't commit for now", "OK."]]
  - name: one session
    one_session: true
    turns: [["always use tabs in Makefiles", "OK."], ["tabs in the Makefile, never spaces", "OK."], ["I said use tabs in Makefiles", "OK."]]
  - name: headless
    headless: true
    turns: [["Always answer in valid YAML.", "ok: 1"], ["Your answer must be valid YAML.", "ok: 2"], ["Never answer with anything but valid YAML.", "ok: 3"]]
  - name: contradiction
    turns: [["always use semicolons in the JS files", "OK."], ["don't use semicolons in JS files", "OK."], ["JS files must have semicolons", "OK."]]
  - name: reversal
    turns: [["use axios instead of fetch", "OK."], ["use fetch, not axios", "OK."], ["prefer axios over fetch", "OK."]]
  - name: boilerplate
    turns:
      - ["Review ticket 12. You must think step by step and never skip the acceptance checklist.", "Reviewed."]
      - ["Review ticket 31. You must think step by step and never skip the acceptance checklist.", "Reviewed."]
      - ["Review ticket 47. You must think step by step and never skip the acceptance checklist.", "Reviewed."]
  - name: skill text
    turns:
      - ["<command-name>/ship</command-name>\nAlways squash fixup commits before shipping.", "Shipped."]
      - ["/release Always squash the fixup commits first", "Released."]
      - ["Base directory for this skill: /skills/land\n\n# Land\n\nFixup commits must be squashed.", "Landed."]
  - name: bug reports
    turns: [["the sidebar never loads on Safari", "Fixed."], ["The sidebar always flickers when it loads", "Fixed."], ["sidebar doesn't load, I don't know why", "Fixed."]]
  - name: one feature over three days
    turns:
      - ["Add a dark theme to the settings page", "I added a dark theme to the settings page."]
      - ["continue with the dark theme", "Added the dark theme toggle to the settings page."]
      - ["finish it", "I added the last dark theme colours to the settings page."]
  - name: adding tests
    turns: [["cover the parser", "I added tests for the parser module."], ["cover the lexer", "Added tests to the lexer module."], ["and the printer", "I added a test for the printer module."]]
  - name: questions
    turns: [["should we always use Redis for caching?", "It depends."], ["do we need to use Redis for the cache?", "No."], ["is Redis caching a must?", "No."]]
  - name: rotina
    turns: [["roda os testes", "Passaram."], ["não esquece de rodar os testes", "Ok."], ["faz o commit e roda os testes", "Feito."], ["não funciona, não sei por quê", "Vou ver."]]
  - name: contradição
    turns: [["sempre use aspas simples", "Ok."], ["nunca use aspas simples", "Ok."], ["tem que usar aspas simples", "Ok."]]
  - name: 例行
    turns: [["跑一下测试", "通过。"], ["记得跑测试", "通过。"], ["提交代码，先不要推送", "已提交。"], ["必须跑一下测试", "通过。"]]
  - name: 故障
    turns: [["页面总是加载不出来", "已修复。"], ["页面不能加载了", "已修复。"], ["为什么页面一直不能加载？", "已修复。"]]
  - name: 矛盾
    turns: [["缩进一律用四个空格", "好。"], ["缩进不要用四个空格", "好。"], ["缩进必须是四个空格", "好。"]]
