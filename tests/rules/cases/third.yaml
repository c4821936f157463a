# Model-written and model-labelled, after the second round of tuning.
patterns:
  - name: pathlib
    says: [pathlib]
    turns:
      - ["Nearly there, but I'd rather you used pathlib than os.path in new code.", "Rewrote it with Path."]
      - ["os.path.join again... we moved to pathlib months ago", "Changed."]
      - ["Add a function that lists the report files. Stick to pathlib for the paths, no os.path.", "Added list_reports."]
  - name: no inline styles
    says: [inline]
    turns:
      - ["Inline styles don't get through review here, use the Tailwind classes.", "Replaced them."]
      - ["Can you get rid of the inline style on that div? We style everything with Tailwind.", "Done."]
      - ["Please avoid inline styles, they break the theme switcher.", "Moved to classes."]
  - name: no skipping hooks
    says: [no-verify]
    turns:
      - ["Did you just commit with --no-verify? Never do that.", "Sorry, recommitted."]
      - ["If the hook fails, fix the cause. Don't pass --no-verify.", "Understood."]
      - ["the pre-commit hook exists for a reason, stop using --no-verify", "OK."]
  - name: regression test first
    says: [test]
    turns:
      - ["Before you fix a bug, write a failing regression test for it.", "Added one."]
      - ["Good fix, but where's the regression test? Every bug fix needs one.", "Added."]
      - ["fix the rounding bug, and as usual add a regression test", "Fixed with a test."]
  - name: no unwrap
    says: [unwrap]
    turns:
      - ["No unwrap() in library code, propagate the error with ?", "Changed to ?."]
      - ["That unwrap will panic in production. Return a Result instead.", "Done."]
      - ["I keep telling you not to call unwrap outside tests", "Removed three."]
  - name: soft delete
    says: [delet]
    turns:
      - ["We never hard delete customer rows, set deleted_at.", "Switched."]
      - ["Hold on, that's a hard DELETE. It has to be a soft delete with deleted_at.", "Fixed."]
      - ["Implement account removal. Soft delete only, rows must stay.", "Implemented."]
  - name: british spelling
    says: [british]
    turns:
      - ["It's 'colour'. Our docs are in British spelling.", "Corrected."]
      - ["use British spelling in the README please, not American", "Corrected."]
      - ["American spelling crept in again, keep it British", "Corrected."]
  - name: pin versions
    says: [pin]
    turns:
      - ["Pin the exact version, no carets.", "Pinned."]
      - ["dependencies must be pinned to exact versions, a range broke the build last month", "Pinned."]
      - ["You added zod with a ^ range. We always pin versions.", "Pinned."]
  - name: no co-author line
    says: [co-author]
    turns:
      - ["Leave the Co-Authored-By trailer out of commits.", "Amended."]
      - ["I don't want a co-authored-by line in the commit message", "Amended."]
      - ["amend that and remove the Co-authored-by footer, never add it", "Amended."]
  - name: idempotency in consumers
    says: [idempoten, consumer]
    turns:
      - ["Duplicate emails went out after the broker restarted.", "The broker redelivered. The email consumer now records an idempotency key for each message and skips repeats."]
      - ["Write the consumer for shipment events", "I wrote the shipment consumer in `consumers/shipment.py`, with an idempotency key taken from the event id."]
      - ["Make the invoice consumer safe against redelivery", "Added an idempotency key to the invoice consumer, stored with a unique constraint."]
  - name: aria labels
    says: [aria, button]
    turns:
      - ["screen readers announce the close button as just 'button'", "I added an aria-label to the close button."]
      - ["Add an aria-label to the share button", "Added."]
      - ["Add a trash icon to each row", "Added the icon as a delete button with an aria-label."]
  - name: retries in clients
    says: [backoff|retr, client]
    turns:
      - ["S3 uploads fail now and then with 503", "Added retries with exponential backoff to the S3 client."]
      - ["The Slack client needs exponential backoff when it is rate limited.", "Done."]
      - ["Hook up the CRM", "The CRM client is written. It uses exponential backoff on 5xx."]
  - name: sem SELECT *
    says: [select]
    turns:
      - ["evita SELECT *, lista as colunas que precisa", "Ajustado."]
      - ["Tem um SELECT * nessa consulta. A gente sempre lista as colunas.", "Ajustado."]
      - ["não usa select * em produção, coloca o nome das colunas", "Feito."]
  - name: branch antes
    says: [main]
    turns:
      - ["não commita direto na main, abre uma branch", "Ok."]
      - ["Você fez commit na main outra vez. Tudo passa por PR.", "Desculpe."]
      - ["commit na main é proibido, cria uma branch pra isso", "Criada."]
  - name: nomes em inglês
    says: [ingles]
    turns:
      - ["nome de variável é em inglês, só os comentários ficam em português", "Renomeei."]
      - ["Renomeia essas funções: os nomes devem ser em inglês.", "Renomeei."]
      - ["sempre nomeie variáveis e funções em inglês", "Certo."]
  - name: validação nos formulários
    says: [valida, formulario]
    turns:
      - ["o cadastro aceita CPF inválido", "Adicionei validação com zod no formulário de cadastro."]
      - ["o formulário de endereço precisa de validação também", "Feito."]
      - ["monta a tela de contato", "Pronto. O formulário de contato já tem validação com zod."]
  - name: 不要用 var
    says: [var]
    turns:
      - ["别用 var 了，用 const 或 let", "已修改。"]
      - ["代码里怎么还有 var？统一用 const", "已替换。"]
      - ["写个防抖函数，变量声明不要用 var", "写好了。"]
  - name: 金额用分
    says: [金额]
    turns:
      - ["金额不能用浮点数，要用整数存分", "已修改。"]
      - ["价格字段你用了 float，改成整数，单位是分", "已改。"]
      - ["记住，涉及金额的地方都用整数", "好的。"]
  - name: 先写方案
    says: [方案]
    turns:
      - ["动手之前先给我看方案，不要直接改代码", "好的。"]
      - ["你又直接改代码了，应该先出方案让我确认", "抱歉。"]
      - ["以后大的改动必须先写方案", "明白。"]
  - name: 任务加锁
    says: [锁, 任务]
    turns:
      - ["对账任务在两台机器上同时跑了", "给对账任务加了分布式锁。"]
      - ["清理任务也加个分布式锁", "已加。"]
      - ["写一个每天发报表的定时任务", "报表任务写好了，使用了分布式锁防止重复执行。"]
decoys:
  - name: routine
    turns: [["Run the tests again and make sure they pass", "Pass."], ["don't forget to run the tests", "Pass."], ["rerun the tests, then commit", "Done."], ["Make sure it builds", "Builds."], ["make sure the build is green", "Green."], ["the build must pass", "Green."]]
  - name: not now
    turns: [["don't deploy yet", "OK."], ["No deploy today", "OK."], ["don't deploy, I want to look first", "OK."]]
  - name: chatter
    turns: [["no worries, carry on", "OK."], ["never mind, carry on", "OK."], ["No, that's fine, carry on", "OK."], ["never mind", "OK."]]
  - name: one module, three demands
    turns: [["The scheduler must survive restarts", "OK."], ["don't let the scheduler run on weekends", "OK."], ["always show the scheduler status in the footer", "OK."]]
  - name: opposite
    turns: [["Put tests next to the source files, not in a tests folder", "OK."], ["tests belong in the tests folder, not next to the source", "OK."], ["keep each test beside its source file instead of the tests folder", "OK."]]
  - name: flip-flop
    turns: [["Always add docstrings to helpers", "OK."], ["Stop adding docstrings to helpers", "OK."], ["helpers must have docstrings", "OK."], ["no docstrings on helpers please", "OK."]]
  - name: same bug
    turns: [["Login doesn't redirect after the password reset", "Fixed."], ["login still won't redirect, it should go to the dashboard", "Fixed."], ["The login redirect broke again", "Fixed."]]
  - name: one cache
    turns: [["speed up search", "I added a cache to the product search."], ["still slow", "The product search now uses a cache for facets too."], ["stale results", "Added cache invalidation to the product search."]]
  - name: preamble
    turns: [["You are a careful engineer. Never guess at APIs. Fix the pager.", "Fixed."], ["You are a careful engineer. Never guess at APIs. Add sorting.", "Added."], ["You are a careful engineer. Never guess at APIs. Update the logo.", "Updated."]]
  - name: rotina
    turns: [["sobe o servidor de novo", "Ok."], ["não precisa subir o servidor", "Ok."], ["tem que subir o servidor antes", "Ok."], ["pode continuar", "Ok."]]
  - name: 继续
    turns: [["不用解释，继续", "好。"], ["别停，继续做", "好。"], ["不要问了，继续", "好。"]]
  - name: 相反
    turns: [["接口字段统一用驼峰命名", "好。"], ["接口字段必须用下划线命名", "好。"], ["记得接口字段用驼峰命名", "好。"]]
