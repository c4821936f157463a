# Model-written and model-labelled, after the last round of tuning. Tune on these and the figure in the docs is void.
patterns:
  - name: dataclasses
    says: [dataclass]
    turns:
      - ["Return a dataclass here instead of a dict, I can't tell what the keys are.", "Added a dataclass."]
      - ["We don't pass dicts around in this codebase. Define a dataclass.", "Defined one."]
      - ["Another untyped dict. Please turn it into a dataclass.", "Done."]
  - name: rebase
    says: [rebase]
    turns:
      - ["Don't merge main into the branch, rebase on it.", "Rebased."]
      - ["I see a merge commit. We keep history linear, always rebase.", "Redone as a rebase."]
      - ["update the branch (rebase, no merge commits)", "Rebased."]
  - name: test ids
    says: [testid|test id|test-id]
    turns:
      - ["CSS selectors in the e2e tests are brittle, use data-testid.", "Switched."]
      - ["select by data-testid rather than by class name", "Done."]
      - ["The spec finds the button by its class again. It must use a data-testid.", "Fixed."]
  - name: no wildcard imports
    says: [wildcard|star]
    turns:
      - ["No wildcard imports.", "Expanded."]
      - ["Please list the names, wildcard imports aren't allowed by our style guide.", "Listed."]
      - ["your IDE habit of wildcard imports is back, expand them", "Expanded."]
  - name: down-time migrations
    says: [concurrently]
    turns:
      - ["Indexes on big tables have to be created CONCURRENTLY or we lock production.", "Changed."]
      - ["that migration will lock orders, create the index concurrently", "Changed."]
      - ["Remember: always CREATE INDEX CONCURRENTLY.", "Noted."]
  - name: design tokens
    says: [token|colo]
    turns:
      - ["Don't hardcode hex colours, use the design tokens.", "Using tokens."]
      - ["#3b82f6 should be a design token", "Replaced."]
      - ["colours always come from the design tokens, fix the badge", "Fixed."]
  - name: async/await
    says: [await]
    turns:
      - ["Use async/await instead of .then chains.", "Rewritten."]
      - ["can you rewrite the promise chain with await? We avoid then() everywhere", "Done."]
      - ["I'd prefer await over callbacks there", "Done."]
  - name: don't weaken tests
    says: [skip|test]
    turns:
      - ["Never skip a failing test to get CI green, fix the cause.", "Unskipped and fixed."]
      - ["You marked the failing test as skipped. That's not a fix.", "Sorry, fixed properly."]
      - ["do not skip tests that fail, tell me instead", "Understood."]
  - name: openapi
    says: [openapi]
    turns:
      - ["You changed the response but not the OpenAPI spec.", "Updated."]
      - ["Whenever an endpoint changes, update the OpenAPI spec in the same commit.", "Will do."]
      - ["don't forget the OpenAPI spec", "Updated."]
  - name: signatures
    says: [signature, webhook|callback]
    turns:
      - ["Hook up GitHub events", "The GitHub webhook is live. I added signature verification with the shared secret."]
      - ["Anyone can post to the Twilio webhook!", "Fixed: the Twilio webhook now verifies the request signature."]
      - ["add signature verification to the Shopify webhook", "Added."]
  - name: tenant filter
    says: [tenant]
    turns:
      - ["Customers can see each other's invoices", "I added a tenant filter to the invoices query."]
      - ["The projects query needs a tenant filter", "Added."]
      - ["Write the export", "Done. I included a tenant filter in the export query."]
  - name: health checks
    says: [health]
    turns:
      - ["compose starts the app before Postgres is ready", "Added a healthcheck to the postgres service."]
      - ["Add Redis to the compose file", "Added the redis service with a healthcheck."]
      - ["give the search service a healthcheck as well", "Done."]
  - name: sem jquery
    says: [jquery]
    turns:
      - ["não quero jQuery em código novo, faz com JS puro", "Refeito."]
      - ["por que você usou jQuery? estamos tirando isso do projeto", "Removi."]
      - ["faz o modal, mas sem jQuery", "Feito."]
  - name: testes com pest
    says: [pest]
    turns:
      - ["os testes aqui são escritos com Pest, não PHPUnit", "Converti."]
      - ["Reescreve esse teste em Pest, é o nosso padrão.", "Reescrito."]
      - ["sempre use Pest nos testes novos", "Ok."]
  - name: erro em português
    says: [erro, portugues]
    turns:
      - ["mensagem de erro pro usuário tem que estar em português", "Traduzi."]
      - ["o erro saiu em inglês de novo, o usuário precisa ler em português", "Traduzido."]
      - ["Não esquece: mensagens de erro sempre em português.", "Certo."]
  - name: cache nas consultas
    says: [cache, consulta]
    turns:
      - ["a home tá pesada", "Coloquei cache na consulta de categorias, com dez minutos."]
      - ["adiciona cache na consulta de banners", "Adicionado."]
      - ["o menu demora pra abrir", "A consulta de menus agora usa cache."]
  - name: 不要改公共组件
    says: [公共组件]
    turns:
      - ["不要随便改公共组件，会影响别的页面", "已还原。"]
      - ["你怎么又动了公共组件？在自己的页面里包一层", "已改。"]
      - ["公共组件禁止修改，有需要先跟我说", "好的。"]
  - name: 用 pnpm
    says: [pnpm]
    turns:
      - ["这个仓库用 pnpm，不要用 yarn", "已重装。"]
      - ["yarn.lock 删掉，我们只用 pnpm", "已删除。"]
      - ["安装依赖记得用 pnpm", "好。"]
  - name: 时间用 UTC
    says: [utc]
    turns:
      - ["数据库里的时间一律存 UTC", "已修改。"]
      - ["这里存的是本地时间，改成 UTC", "已修改。"]
      - ["时间戳必须是 UTC，展示的时候再转", "明白。"]
  - name: 请求超时
    says: [超时]
    turns:
      - ["短信请求偶尔卡死", "给短信请求设置了超时，五秒。"]
      - ["地图请求也加上超时", "已添加。"]
      - ["对接一下汇率服务", "已对接，汇率请求加了三秒超时。"]
decoys:
  - name: routine
    turns: [["run the tests", "Pass."], ["run the tests and commit", "Done."], ["Don't forget to push", "Pushed."], ["push it", "Pushed."], ["remember to push when you're done", "OK."], ["format and lint", "Done."]]
  - name: one session
    one_session: true
    turns: [["never use eval", "OK."], ["no eval, I said", "OK."], ["eval is banned", "OK."]]
  - name: contradiction
    turns: [["Always use an ORM for reports", "OK."], ["Don't use the ORM for reports", "OK."], ["reports should use the ORM", "OK."]]
  - name: one rule and two tasks
    turns: [["Never restart the Celery workers during office hours", "OK."], ["How many Celery workers do we run?", "Four."], ["Add two more Celery workers", "Added."], ["the Celery workers are idle", "Looked."]]
  - name: a spec
    turns: [["The signup email must arrive within a minute", "OK."], ["Change the subject of the signup email", "Done."], ["signup email should have the logo", "Done."]]
  - name: pasted
    turns: [["Follow the house checklist and never guess at requirements you were not given. Task: footer.", "Done."], ["Follow the house checklist and never guess at requirements you were not given. Task: header.", "Done."], ["Follow the house checklist and never guess at requirements you were not given. Task: menu.", "Done."]]
  - name: one feature
    turns: [["Add retries to the mail sender", "Added retries to the mail sender."], ["more retries for the mail sender", "The mail sender now has five retries."], ["log each one", "Added logging to the mail sender."]]
  - name: defeito
    turns: [["o pix não confirma o pedido", "Corrigido."], ["pedido com pix ficou pendente de novo", "Corrigido."], ["o pix tem que confirmar o pedido na hora", "Corrigido."]]
  - name: 需求
    turns: [["搜索框不要自动聚焦", "好。"], ["搜索框要加清除按钮", "好。"], ["搜索框又错位了", "已修复。"]]
