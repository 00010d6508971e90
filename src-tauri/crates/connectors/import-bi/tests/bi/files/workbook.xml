<?xml version='1.0' encoding='utf-8' ?>
<workbook version='18.1' xmlns:user='http://www.tableausoftware.com/xml/user'>
  <datasources>
    <datasource name='Parameters' hasconnection='false'>
      <column caption='Least' datatype='integer' name='[Parameter 1]' param-domain-type='any' />
    </datasource>
    <datasource caption='Café orders' name='federated.0a1b'>
      <connection class='federated'>
        <named-connections>
          <named-connection name='pg'>
            <connection class='postgres' dbname='dw' server='db.example.test' username='bi' />
          </named-connection>
        </named-connections>
        <relation join='left' type='join'>
          <clause type='join'>
            <expression op='='>
              <expression op='[orders].[buyer_id]' />
              <expression op='[Buyers].[id]' />
            </expression>
          </clause>
          <relation connection='pg' name='orders' table='[mart].[orders]' type='table' />
          <relation connection='pg' name='Buyers' type='text'>select id, upper(town) as town
from mart.buyers -- not from mart.old
where visits &gt;&gt;= &lt;[Parameters].[Parameter 1]&gt;</relation>
        </relation>
        <metadata-records>
          <metadata-record class='column'>
            <remote-name>net</remote-name>
            <local-name>[net]</local-name>
            <parent-name>[orders]</parent-name>
            <local-type>real</local-type>
          </metadata-record>
          <metadata-record class='column'>
            <remote-name>loaded_at</remote-name>
            <local-name>[Loaded]</local-name>
            <parent-name>[orders]</parent-name>
          </metadata-record>
          <metadata-record class='column'>
            <remote-name>town</remote-name>
            <local-name>[town]</local-name>
            <parent-name>[Buyers]</parent-name>
          </metadata-record>
        </metadata-records>
      </connection>
      <column caption='Gross' datatype='real' name='[Calculation_1]' user:auto-column='no'>
        <calculation class='tableau' formula='[net] * 1.2 // not [town]' />
      </column>
      <extract enabled='true'>
        <connection class='hyper' dbname='orders.hyper'>
          <relation name='Extract' table='[Extract].[Extract]' type='table' />
          <refresh increment-key='[Loaded]' incremental-updates='true' />
        </connection>
      </extract>
    </datasource>
  </datasources>
  <worksheets>
    <worksheet name='Takings'>
      <table>
        <view><datasources><datasource name='federated.0a1b' /></datasources></view>
        <rows>[federated.0a1b].[sum:Calculation_1:qk]</rows>
      </table>
    </worksheet>
    <worksheet name='Towns'>
      <table>
        <view>
          <datasource-dependencies datasource='federated.0a1b'>
            <column datatype='string' name='[town]' />
          </datasource-dependencies>
        </view>
      </table>
    </worksheet>
  </worksheets>
  <dashboards>
    <dashboard name='Tour' type='storyboard'>
      <zones><zone><story-point captured-sheet='Overview' /></zone></zones>
    </dashboard>
    <dashboard name='Overview'>
      <zones><zone><zone name='Takings' /></zone></zones>
    </dashboard>
  </dashboards>
</workbook>
